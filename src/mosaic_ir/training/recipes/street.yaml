# The last stage of the bundled `street` model. It adds crowds, for cameras that look down on people.
#   for stage in street-start street-middle street; do
#     mosaic train $stage --data MSRS/train --data MSRS/train_thermal_only
#   done
task: perception
start_from: runs/street-middle/model.safetensors
data_note: >-
  The training split of MSRS (Tang et al.; frames from MFNet, Ha et al.; citation asked, no licence stated), with boxes
  from Lele-3/MSRS-detection-label: 190 pairs, 156 of them with masks, and 893 thermal frames.
model: {rois: 80, candidates: 700, proposals: 150}
steps: 780
batch: 4
crops: [[288, 384], [288, 384], [288, 384], [384, 512]]
augment:
  scale: [0.55, 2.0]
  stretch: 0.35
  focus: 0.7
  balance: 0.35
  paste: 0.15
  crowd: 0.4
  camera: 0.55
  smoke: 0.06
  offset: 8
  drop_rgb: 0.06
  drop_thermal: 0.08
  invent: 0.4
rate: 3.0e-4
weight_decay: 0.05
warmup: 15
schedule: poly
clip: 5
average: 0.99
thaw_at: 0
vit_rate: 0.6
layer_decay: 0.92
settle_at: 0
class_weighting: 0
dice: 0.6
save_every: 100
validate_every: 100
