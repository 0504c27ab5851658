# Made the weight maps behind the default `mosaic fuse`.
task: fusion
fusion: {form: maps, width: 16}
fusion_weights: {intensity: 0.05, gradient: 0, edges: 1, warmth: 0.055}
crop: 128
steps: 800
batch: 8
rate: 2.0e-3
warmup: 30
clip: 1
average: 0.99
precision: fp32
data_note: The training pairs of MSRS (Tang et al., from MFNet by Ha et al.; citation asked, no licence stated).
