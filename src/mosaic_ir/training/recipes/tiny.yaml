# Seconds to train, on any data: for trying out a data set or a change. Its model is good for nothing else.
task: perception
preset: tiny
steps: 200
batch: 2
crops: [[96, 128]]
augment: {scale: [0.8, 1.25], camera: 0.5, drop_rgb: 0.1, drop_thermal: 0.1}
rate: 2.0e-3
warmup: 4
clip: 5
thaw_at: 0.5
precision: fp32
