# The bundled `street` model, on the data of `mosaic prepare`. The pool learns alone before the ViT joins it.
#   mosaic train street --data street-data
task: perception
data_note: >-
  MSRS's training split (Tang et al.; frames from MFNet, Ha et al.; boxes from Lele-3/MSRS-detection-label; citation
  asked, no licence stated); HIT-UAV (Suo et al.; CC BY 4.0); PASCAL VOC 2007 (Everingham et al.; VOC's and Flickr's terms);
  M3SVD (Tang et al.; MIT). M3SVD's boxes, mended car boxes, and all masks but MSRS's own are model-labelled.
preset: hybrid
steps: 9600
batch: 12
crops: [[192, 256], [192, 256], [256, 320], [256, 320], [256, 320], [256, 320], [256, 320], [192, 256], [192, 256], [256, 320]]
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
  msrs: {share: 1.7, augment: {paste: 0.3, drop_rgb: 0.15, drop_thermal: 0.08}}
  msrs-thermal: {share: 1.9, augment: {close_up: 0.2}}
  hit-uav:
    share: 1.9
    augment: {scale: [0.75, 1.8], crowd: 0, clutter: 0.15, close_up: 0.06, invent: 0.25, camera: 0.4, focus: 0.85}
  voc: {share: 2.3, augment: {scale: [0.42, 1.0], mosaic: 0.65, invent: 0.85, drop_rgb: 0.3, crowd: 0.25}}
  m3svd: {share: 0.5, augment: {focus: 0.4, close_up: 0.3}}
  decoys: {share: 0.7, augment: {scale: [0.42, 0.9], mosaic: 0.3, drop_rgb: 0.55, camera: 0.8}}
rate: 1.0e-3
schedule: poly
pool_rate: 0.5
weight_decay: 0.05
warmup: 100
clip: 10
average: 0.998
join_at: 0.677
thaw_at: 0.694
vit_rate: 0.55
layer_decay: 0.92
settle_at: 0.96
class_weighting: 0.15
dice: 0.5
calibrate: true
save_every: 50
validate_every: 4800
