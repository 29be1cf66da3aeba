"""Runs Triton programs with no GPU: the driver, tensors and launches."""
