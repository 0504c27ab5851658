"""What the thermal band measured: values in boxes, and places that stand out."""
