"""A seeded generator of kernels with no undefined behaviour, and a judge of their code."""
