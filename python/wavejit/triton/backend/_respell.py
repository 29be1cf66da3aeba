"""The text of a newer LLVM, as LLVM 22 spells it."""

from ... import _core


def respell(ir: str) -> str:
    """Returns IR in the spelling of LLVM 22, for other tools. A compile does this by itself."""
    return _core.respell(ir)
