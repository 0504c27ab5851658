# The bundled `street-fast` model: `street` without its ViT, taught by the whole of it on the same data.
#   mosaic train street-fast --data street-data
like: street
start_from: street
model: {vit: null, heads: fpn}
teacher: street
imitation: 2
join_at: 0
steps: 4000
crops: [[256, 320], [256, 320], [256, 320], [352, 448]]
rate: 5.0e-4
average: 0.997
validate_every: 1000
