# The bundled `saliency` model: `street` with a saliency head in the place of its own.
#   mosaic train saliency --data ECSSD/train
task: perception
start_from: street
only_new: true
data_note: >-
  800 photos of ECSSD (Shi, Yan, Xu and Jia; no licence stated), shrunk to 288 px. The thermal band was made up from
  each photo and its mask.
model: {size: 256, square: true, half_view: false, boxed_masks: false, masked_boxes: false}
hold_out: 0.05
steps: 1000
batch: 4
crops: [[256, 256]]
augment:
  scale: [0.8, 1.35]
  stretch: 0.3
  camera: 0.5
  smoke: 0.08
  offset: 8
  invent: 0.75
  drop_rgb: 0.27
rate: 1.0e-3
pool_rate: 0.2
weight_decay: 0.05
warmup: 40
clip: 5
average: 0.99
thaw_at: 0.03
vit_rate: 0.4
layer_decay: 0.85
settle_at: 0.7
save_every: 50
validate_every: 125
