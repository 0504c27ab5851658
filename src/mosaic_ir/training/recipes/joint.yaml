# The third phase at a size for one CPU core: the bundled networks learn together.
# It also adapts them to your own cameras, from unlabelled two-view sets.
task: reconstruction
joint: true
start_homography: homography
start_reconstruction: reconstruction
start_fusion: fusion
fusion_weights: {intensity: 0.2, gradient: 0, edges: 1, warmth: 0.06}
view_side: 128
overlap_weight: 0.05
matching_weight: 1
placement_weight: 0.3
ghost_weight: 0.2
content_weight: 0.003
content_layers: 7
costly_examples: 1
steps: 600
batch: 4
rate: 3.0e-4
warmup: 10
clip: 5
average: 0.99
validate_every: 300
data_note: >-
  Synthetic views of the training frames of MSRS (Tang et al., from MFNet by Ha et al.; citation asked, no licence
  stated) and ECSSD (Shi, Yan, Xu and Jia; no licence stated). The content loss uses timm/vgg16.tv_in1k (BSD-3-Clause).
