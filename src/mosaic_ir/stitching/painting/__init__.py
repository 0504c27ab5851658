"""From placed views to one picture: local warps, exposure, seams and blending."""
