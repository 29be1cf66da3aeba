"""Triton on wavejit."""

from ._respell import respell

__all__ = ["respell"]
