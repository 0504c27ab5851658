"""Labels that pretrained models make. Whatever comes from here is model-labelled."""
