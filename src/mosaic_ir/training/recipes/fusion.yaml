# The paper's dense fusion network at half its width, on crops at full resolution. It made the bundled one.
task: fusion
fusion: {form: dense, width: 8}
fusion_weights: {intensity: 0.2, gradient: 0, edges: 1, warmth: 0.06}
crop: 64
steps: 500
batch: 8
rate: 2.0e-3
warmup: 30
clip: 1
average: 0.99
data_note: The training pairs of MSRS (Tang et al., from MFNet by Ha et al.; citation asked, no licence stated).
