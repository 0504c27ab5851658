"""From a pair to a prediction, in NumPy, over PyTorch or ONNX Runtime."""
