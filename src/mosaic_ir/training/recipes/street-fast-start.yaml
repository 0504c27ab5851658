task: perception
preset: fast
steps: 9000
batch: 8
crops: [[192, 256], [256, 320], [256, 320]]
augment:
  scale: [0.6, 1.9]
  stretch: 0.25
  focus: 0.75
  balance: 0.3
  camera: 0.6
  smoke: 0.08
  offset: 14
  clutter: 0.2
  crowd: 0.35
  invent: 0.4
sources:
  msrs: {share: 1.6, augment: {paste: 0.3, drop_rgb: 0.15, drop_thermal: 0.08}}
  msrs-thermal: {share: 1.4}
  hit-uav: {share: 2, augment: {scale: [0.75, 1.8], crowd: 0, clutter: 0.1, invent: 0.25, camera: 0.4, focus: 0.85}}
  voc: {share: 2.6, augment: {scale: [0.42, 1.0], mosaic: 0.65, invent: 0.85, drop_rgb: 0.3, crowd: 0.25}}
  m3svd: {share: 0.4, augment: {focus: 0.4}}
rate: 1.5e-3
pool_rate: 0.5
weight_decay: 0.05
warmup: 150
clip: 10
average: 0.998
class_weighting: 0.4
dice: 0.7
calibrate: true
save_every: 100
validate_every: 1500
