# The second phase at a size for one CPU core.
task: reconstruction
reconstruction: {widths: [8, 16, 24, 32], height: 96, width: 96}
start_fusion: fusion
fusion_weights: {intensity: 0.2, gradient: 0, edges: 1, warmth: 0.06}
view_side: 128
ghost_weight: 0.2
content_weight: 0.003
content_layers: 7
costly_examples: 1
steps: 400
batch: 6
rate: 2.0e-3
warmup: 20
clip: 1
average: 0.98
validate_every: 200
data_note: >-
  Synthetic views of the training frames of MSRS (Tang et al., from MFNet by Ha et al.; citation asked, no licence
  stated) and ECSSD (Shi, Yan, Xu and Jia; no licence stated). The content loss uses timm/vgg16.tv_in1k (BSD-3-Clause).
