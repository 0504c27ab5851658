# The paper's table 2: segmentation on MFNet.
#   mosaic train mfnet --data MFNet --set start_from=model_final_435fa9.pkl
# Without start_from, the ViT is DINOv2-B from the hub.
task: perception
preset: base
tasks: [mask]
steps: 10000
thaw_at: 0.75
batch: 16
optimizer: sgd
rate: 0.01
momentum: 0.9
weight_decay: 0.0005
schedule: poly
final_rate: 0.01
# The paper is silent on what follows.
layer_decay: 0.7
model: {size: 640}
crops: [[480, 640]]
augment: {scale: [0.5, 2.0]}
save_every: 500
