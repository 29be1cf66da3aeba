"""Makes a whole kernel from a seed."""

import random
from dataclasses import dataclass

from . import control, floats, integers, lanes, memory, vectors  # noqa: F401  (they add rules)
from .builder import FEATURES, RULES, Builder, Setting
from .values import BLOCK, CELL, FLOAT_BITS, Type, Value

MOST_OUTPUTS = 8
# How often a kernel has each feature. One that lacks most explores the others more deeply.
SHARES = {"integers": 1, "odd": 0.15, "floats": 0.5, "pressure": 0.015, "calls": 0.15}


@dataclass
class Kernel:
    name: str
    ir: str
    outputs: list[Value]  # one for each row of the output


def _kinds(rng: random.Random, features: frozenset[str]) -> list[Type]:
    elements = rng.choices(["i8", "i16", "i32", "i64"], [1, 2, 4, 2], k=3)
    if "odd" in features:
        elements += [f"i{rng.choice([24, 48, 40, 128, rng.randint(2, 70)])}"] * 2
    if "floats" in features:
        elements = elements[-2:] + rng.choices(list(FLOAT_BITS), [3, 1, 4, 2], k=4)
    count = rng.choice([1, 2, 2, 2, 2, 3, 4]) if "vectors" in features else 0
    kinds = [Type(element, rng.choice([0, count, count])) for element in elements]
    return [it if it.size <= 8 * CELL and it.bits <= 64 else it.times(0) for it in kinds]


def _store(b: Builder, row: int, value: Value) -> Value:
    kind = value.type
    if not kind.is_float and kind.bits not in (8, 16, 32, 64, 128):
        value = b.resize(
            value, kind.of(max(8, 1 << kind.bits.bit_length() if kind.bits > 1 else 8))
        )
    b.lines.append(
        f"store {value}, {b.address('%out', b.offset(row, '%item'))}, align 16 ; row {row}"
    )
    return value


def _under_pressure(b: Builder) -> list[Value]:
    """Keeps more values alive across a loop than there are registers."""
    kind = Type("i32", 8)
    held = [b.load(kind) for _ in range(b.pick(6, 12))]
    b.lines += [*memory.BARRIER, 'call void asm sideeffect "", "~{memory}"()']
    b.values += held
    total = control.loop(b, kind)
    for value in held:
        total = b.binary("xor", b.binary("add", total, total), value)
    return [total]


def make_kernel(seed: int, arch: str, wave: int, allowed: tuple[str, ...] = FEATURES) -> Kernel:
    rng = random.Random(seed)
    features = frozenset(
        it for it in FEATURES if rng.random() < SHARES.get(it, 0.3) and it in allowed
    )
    rules = [it for it in RULES if it.feature in features and rng.random() < 0.7]
    name, uniform = f"k{seed}", rng.choice([0, 0, 0, 0.2, 0.2, 1])
    b = Builder(Setting(rng, name, arch, wave, features, rules, _kinds(rng, features), uniform, []))
    outputs = []
    b.depth = 1
    for value in _under_pressure(b) if "pressure" in features else []:
        outputs.append(_store(b, len(outputs), value))
    budget = len(b.lines) + rng.choice([20, 40, 60])
    while len(b.lines) < budget and len(outputs) < MOST_OUTPUTS:
        b.depth = rng.choice([1, 2, 2, 3])
        outputs.append(_store(b, len(outputs), b.value(b.any_type(), open_zero=True)))

    limit = (
        '"amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="48"'
        if "pressure" in features and "calls" not in features
        else ""
    )
    body = "\n".join([*b.entry, *b.lines])
    ir = f"""define amdgpu_kernel void @{name}(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {limit} "amdgpu-flat-work-group-size"="{BLOCK},{BLOCK}" !reqd_work_group_size !{{i32 {BLOCK}, i32 1, i32 1}} {{
entry:
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%group = call i32 @llvm.amdgcn.workgroup.id.x()
%first = mul i32 %group, {BLOCK}
%item = add i32 %first, %lane
{body}
ret void
}}
"""
    return Kernel(name, "\n".join([ir, *b.setting.definitions, ""]), outputs)
