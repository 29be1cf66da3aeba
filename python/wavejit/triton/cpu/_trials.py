"""How an autotuner chooses on the CPU device, where times would mean nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeAlias

from ..._errors import KernelError
from ..backend._autotune import DROPPED, Sweep, Timings, usable_threads
from ._ledger import ledger

Named: TypeAlias = list[tuple[str, Any]]
Trial: TypeAlias = Callable[[Callable[[], None], Named], None]

#: While it is set, it gets each launch, with its arguments, to carry out or not.
current_trial: ContextVar[Trial | None] = ContextVar("trial", default=None)


def _try(sweep: Sweep, config: Any, trial: Trial) -> bool:
    """Goes through the autotuner's hooks once. False if the GPU could not run `config`."""

    def once(call: Callable[[], None], **_: object) -> Timings:
        call()
        return [0.0] * 3

    own = sweep.tuner.do_bench
    sweep.tuner.do_bench = once
    token = current_trial.set(trial)
    try:
        return sweep.bench(config) != DROPPED
    finally:
        current_trial.reset(token)
        sweep.tuner.do_bench = own


def first_valid(sweep: Sweep) -> dict[Any, Timings]:
    for place, config in enumerate(sweep.configs):
        if _try(sweep, config, lambda *_: None):
            ledger.leave_out(sweep.tuner.base_fn.__name__, len(sweep.configs) - place - 1, place)
            return {config: [0.0] * 3}
    return {}


def _results_of(sweep: Sweep, config: Any) -> Named | None:
    """Runs it, and then gives every tensor its contents back."""
    results: Named = []

    def run_and_undo(launch: Callable[[], None], arguments: Named) -> None:
        import torch

        unwrapped = ((name, getattr(value, "base", value)) for name, value in arguments)
        tensors = [(name, it) for name, it in unwrapped if isinstance(it, torch.Tensor)]
        before = [(it.untyped_storage(), it.untyped_storage().clone()) for _, it in tensors]
        try:
            launch()
            results.extend((name, tensor.detach().clone()) for name, tensor in tensors)
        except KernelError as error:
            error.args = (f"in configuration {{{config}}}: {error}",)
            raise
        finally:
            for storage, contents in before:
                storage.copy_(contents)

    return results if _try(sweep, config, run_and_undo) else None


def _difference(left: Named, right: Named) -> str | None:
    """Floats may differ as far as another order of the same sums explains."""
    import torch

    floats = [it.dtype for _, it in left if it.is_floating_point() and it.element_size() > 1]
    coarsest = max((torch.finfo(it).eps for it in floats), default=0.0)
    for (name, a), (_, b) in zip(left, right, strict=False):
        if a.shape != b.shape or a.numel() == 0:
            continue
        if a.is_floating_point():
            step = max(coarsest, torch.finfo(a.dtype).eps)
            wide = a.double()
            scale = float(wide.nan_to_num(0, 0, 0).abs().max())
            allowed = scale * min(4 * step + math.sqrt(step) / 4, 0.25)
            same = torch.isclose(wide, b.double(), rtol=0, atol=allowed, equal_nan=True)
        else:
            same = a == b
        if not same.all():
            at = tuple((~same).nonzero()[0].tolist())
            return (
                f"{int((~same).sum())} of {a.numel()} elements of {name!r} differ: "
                f"at {list(at)} it gives {b[at].item()}, and they give {a[at].item()}"
            )
    return None


def all_that_agree(sweep: Sweep) -> dict[Any, Timings]:
    """Raises a `KernelError` that names each configuration outside the largest group."""
    spilling = sweep.compile_side_by_side(usable_threads())
    groups: list[tuple[Named, list[Any]]] = []
    for config in sweep.configs:
        if config in spilling or (results := _results_of(sweep, config)) is None:
            ledger.leave_out(sweep.tuner.base_fn.__name__, unfit=1)
            continue
        group = next((it for it in groups if not _difference(it[0], results)), None)
        if group is None:
            groups.append((results, [config]))
        else:
            group[1].append(config)
    if not groups:
        return {}
    (usual, agreeing), *others = sorted(groups, key=lambda it: -len(it[1]))
    if not others:
        return {config: [0.0] * 3 for config in agreeing}
    name = sweep.tuner.base_fn.__name__
    lines = [
        f"\n  {{{config}}}: {_difference(usual, results)}"
        for results, configs in others
        for config in configs
    ]
    error = KernelError(
        f"kernel {name!r}: these configurations disagree with {len(agreeing)} others:"
        + "".join(lines)
    )
    error.kernel = name
    raise error
