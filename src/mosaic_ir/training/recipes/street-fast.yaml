# The bundled `street-fast` model: `street` without its ViT and with separable layers, taught by the whole of it.
#   mosaic train street-fast --data street-data
like: street
start_from: street
model: {vit: null, heads: fpn, size: 512, half_view: false, separable: 0.5}
teacher: street
imitation: 2
join_at: 0
steps: 2000
batch: 8
crops: [[256, 320], [320, 384], [256, 320], [384, 448]]  # with no half view, large things are learnt in large crops
rate: 4.0e-4
warmup: 40
average: 0.99
settle_at: 0
validate_every: 1000
