# The paper's table 3: saliency, trained on VT5000's 2,500 training pairs.
#   mosaic train vt5000 --data VT5000 --set start_from=model_final_435fa9.pkl
# Without start_from, the ViT is DINOv2-B from the hub.
task: perception
preset: base
tasks: [saliency]
model: {size: 224, square: true}
steps: 10000
thaw_at: 0.75
batch: 64
optimizer: sgd
rate: 0.01
# The paper is silent on what follows. It is as for segmentation.
momentum: 0.9
weight_decay: 0.0005
schedule: poly
final_rate: 0.01
layer_decay: 0.7
crops: [[224, 224]]
augment: {scale: [1.0, 1.3]}
save_every: 500
