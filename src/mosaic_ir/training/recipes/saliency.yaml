# The bundled `saliency` model.
#   mosaic train saliency --data ECSSD/train
task: perception
preset: small
data_note: >-
  800 photos of ECSSD (Shi, Yan, Xu and Jia; no licence stated), shrunk to 288 px. It has seen no real thermal frame:
  its thermal band was made up from each photo and its mask.
model: {size: 224, square: true}
steps: 1000
batch: 4
crops: [[224, 224]]
augment:
  scale: [0.9, 1.35]
  stretch: 0.3
  camera: 0.5
  smoke: 0.08
  offset: 5
  invent: 0.75
  drop_rgb: 0.27
rate: 1.0e-3
weight_decay: 0.05
warmup: 40
clip: 5
average: 0.99
thaw_at: 0.03
vit_rate: 0.4
layer_decay: 0.85
settle_at: 0.7
save_every: 100
validate_every: 250
