# The first phase at a size for one CPU core. It gives the bundled homography network.
task: homography
homography: {widths: [8, 16, 48, 96], radii: [3, 2], head_width: 8, solver: fit}
overlap_weight: 0
matching_weight: 1
placement_weight: 0.3
steps: 3000
stop_at: 2000
batch: 4
rate: 3.0e-3
weight_decay: 0.02
warmup: 50
clip: 5
average: 0.99
validate_every: 500
data_note: >-
  Synthetic views of the training frames of MSRS (Tang et al., from MFNet by Ha et al.; citation asked, no licence
  stated) and ECSSD (Shi, Yan, Xu and Jia; no licence stated).
