"""An embeddable JIT for AMD GPUs."""
