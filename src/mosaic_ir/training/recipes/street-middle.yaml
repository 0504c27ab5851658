# The second stage of the bundled `street` model. Its crops grow, and its classes come in nearly their true shares:
# small crops on rare things alone leave a model that cuts large objects up and sees rare ones everywhere.
task: perception
start_from: runs/street-start/model.safetensors
data_note: >-
  The training split of MSRS (Tang et al.; frames from MFNet, Ha et al.; citation asked, no licence stated), with boxes
  from Lele-3/MSRS-detection-label: 190 pairs, 156 of them with masks, and 893 thermal frames.
model: {rois: 64}
steps: 2600
stop_at: 2000
batch: 4
crops: [[224, 320], [224, 320], [256, 352], [288, 384], [288, 384], [384, 512]]
augment:
  scale: [0.55, 2.0]
  stretch: 0.35
  focus: 0.75
  balance: 0.35
  paste: 0.25
  camera: 0.55
  smoke: 0.06
  offset: 8
  drop_rgb: 0.06
  drop_thermal: 0.08
  invent: 0.4
rate: 6.5e-4
weight_decay: 0.05
warmup: 30
schedule: poly
clip: 5
average: 0.996
thaw_at: 0
vit_rate: 0.6
layer_decay: 0.92
settle_at: 0
class_weighting: 0.15
dice: 0.6
save_every: 100
validate_every: 400
