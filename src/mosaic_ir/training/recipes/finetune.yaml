# `street`, taught your own classes. Classes that it knows by name keep their weights.
#   mosaic train finetune --data MY_PAIRS
task: perception
start_from: street
hold_out: 0.1
steps: 300
batch: 4
crops: [[256, 320]]
augment:
  scale: [0.6, 1.6]
  halve_large: true
  stretch: 0.2
  focus: 0.8
  balance: 0.35
  camera: 0.4
  offset: 6
  drop_rgb: 0.08
  drop_thermal: 0.08
imitation: 2
retention: 1
rehearsal: 0.25
rate: 3.0e-4
new_rate: 30
pool_rate: 0.3
warmup: 15
clip: 5
average: 0.97
thaw_at: 0.05
vit_rate: 0.6
layer_decay: 0.92
settle_at: 0
class_weighting: 0.4
dice: 0.7
save_every: 50
validate_every: 100
