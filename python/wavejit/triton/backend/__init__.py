"""Triton's compile hooks and autotuning sweeps, on wavejit."""
