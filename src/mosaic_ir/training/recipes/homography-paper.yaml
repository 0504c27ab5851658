# The first phase as the wide-angle paper has it: regression heads and the overlap loss alone. It wants a GPU.
task: homography
homography: {widths: [64, 64, 128, 128], radii: [8, 4], head_width: 64, solver: regress}
stage_weights: [16, 4, 1]
overlap_weight: 1
epochs: 50
batch: 4
rate: 1.0e-4
schedule: exponential
final_rate: 0.13  # 0.96 per epoch
