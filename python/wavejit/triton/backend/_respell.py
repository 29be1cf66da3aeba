"""The text of a newer LLVM, as LLVM 22 spells it."""

from ... import _core


def respell(ir: str, *, fuse: bool = False) -> str:
    """Returns IR in the spelling of LLVM 22, for other tools. A compile does this by itself.

    `fuse` lets multiplies and adds become FMAs, as `fp_contract="fast"` does.
    """
    return _core.respell(ir, bool(fuse))
