"""A ranker as graphs for ONNX Runtime, which predicts on a CPU without torch."""
