# The third phase as the wide-angle paper has it. It wants a GPU, and goes on from the first two.
task: reconstruction
joint: true
start_homography: runs/homography-paper/model.safetensors
start_reconstruction: runs/reconstruction-paper/model.safetensors
start_fusion: runs/reconstruction-paper/fusion.safetensors
overlap_weight: 1
seam_weight: 1
content_weight: 0.033
epochs: 30
batch: 1
rate: 2.0e-5
schedule: exponential
final_rate: 0.29  # 0.96 per epoch
