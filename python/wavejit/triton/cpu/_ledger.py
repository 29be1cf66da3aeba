"""What has been launched, and what has not, for a test run's summary and report."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ..._code import CodeObject

_OPTIONS = "num_warps", "num_stages", "waves_per_eu", "matrix_instr_nonkdim", "kpack"


def _variant(source: Any, metadata: Any) -> str:
    """Tells a kernel's specialisations apart, and stays the same when its body is edited."""
    constants, facts = getattr(source, "constants", {}), getattr(source, "attrs", {})
    words = []
    for position, (name, kind) in enumerate(source.signature.items()):
        value = constants.get((position,), kind)
        known = "".join(f":{amount}" for _, amount in facts.get((position,), ()))
        words.append(f"{name}={getattr(value, '__name__', value)}{known}")
    words += (f"{it}={getattr(metadata, it)}" for it in _OPTIONS if hasattr(metadata, it))
    return ", ".join(words)


@dataclass
class Ledger:
    """Attributes:
    kernels: By Triton's hash, each kernel that was launched, as `inspect --json` gives it.
    left_out: By kernel name, how many configurations were not tried, and how many did not fit.
    compiles_only: While it is set, a launch is counted in `withheld`, and does not run.
    poisoned: The kernels whose masked lanes were given NaN, since it was last cleared.
    """

    launches: int = 0
    withheld: int = 0
    compiles_only: bool = False
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: dict[str, list[int]] = field(default_factory=dict)
    poisoned: set[str] = field(default_factory=set)

    def note_kernel(self, code: CodeObject, source: Any, metadata: Any) -> None:
        if metadata.hash not in self.kernels:
            (figures,) = json.loads(code.with_dynamic_lds(metadata.shared).to_json())["kernels"]
            more = {"arch": metadata.arch, "shared": metadata.shared}
            self.kernels[metadata.hash] = figures | more | {"variant": _variant(source, metadata)}

    def leave_out(self, kernel: str, untried: int = 0, unfit: int = 0) -> None:
        if untried or unfit:
            counts = self.left_out.setdefault(kernel, [0, 0])
            counts[:] = counts[0] + untried, counts[1] + unfit


ledger = Ledger()
