# The second phase as the wide-angle paper has it. It wants a GPU.
# Give the first phase's result with --set start_homography=runs/homography-paper/model.safetensors
task: reconstruction
reconstruction: {widths: [64, 128, 256, 512], height: 128, width: 256}
fusion: {form: dense, width: 16}
seam_weight: 1
content_weight: 0.033  # the paper's 1e-5, if its VGG takes levels up to 255: features are then 57.6 times ours
epochs: 20
batch: 8
rate: 1.0e-3
schedule: exponential
final_rate: 0.44  # 0.96 per epoch
