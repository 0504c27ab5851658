"""What every network shares: its file, strict loading, ONNX, and the scaling of bands."""
