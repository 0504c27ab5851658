# The paper's table 1: detection on LLVIP.
#   mosaic train llvip --data LLVIP --set start_from=model_final_435fa9.pkl
# Without start_from, the ViT is DINOv2-B from the hub and the detector starts from nothing.
task: perception
preset: base
tasks: [boxes]
epochs: 48
thaw_at: 0.75
batch: 8
rate: 1.0e-4
weight_decay: 0.1
layer_decay: 0.7
schedule: constant
# The paper is silent on what follows. The size and its jitter are ViTDet's.
crops: [[1024, 1024]]
augment: {scale: [0.1, 2.0]}
warmup: 250
save_every: 500
validate_every: 5000
