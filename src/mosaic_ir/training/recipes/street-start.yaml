# The first stage of the bundled `street` model: small crops, put on objects, which teach most for their cost.
task: perception
preset: small
data_note: >-
  The training split of MSRS (Tang et al.; frames from MFNet, Ha et al.; citation asked, no licence stated), with boxes
  from Lele-3/MSRS-detection-label: 190 pairs, 156 of them with masks, and 893 thermal frames.
steps: 6000
stop_at: 2500
batch: 4
crops: [[192, 288], [192, 288], [192, 288], [224, 320], [224, 320], [256, 384]]
augment:
  scale: [0.55, 1.8]
  stretch: 0.2
  focus: 0.85
  balance: 0.35
  paste: 0.35
  camera: 0.6
  smoke: 0.08
  offset: 8
  drop_rgb: 0.08
  drop_thermal: 0.1
  invent: 0.4
rate: 1.0e-3
weight_decay: 0.05
warmup: 100
clip: 5
average: 0.997
thaw_at: 0.02
vit_rate: 0.6
layer_decay: 0.92
settle_at: 0.6
class_weighting: 0.4
dice: 0.7
save_every: 100
validate_every: 500
