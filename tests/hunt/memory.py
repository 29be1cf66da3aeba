"""Values that pass through LDS, private arrays, buffers and atomics."""

from .builder import rule
from .values import BLOCK, CELL, I1, I32, INPUT_KINDS, Type, Value

BARRIER = [
    'fence syncscope("workgroup") release',
    "call void @llvm.amdgcn.s.barrier()",
    'fence syncscope("workgroup") acquire',
]


def is_plain(kind: Type) -> bool:
    return kind.element in INPUT_KINDS


def lds(b, stride: int):
    """Returns the address of a lane's part of a new variable."""
    name = f"@{b.setting.name}.{b.fresh()}"
    b.setting.definitions.append(
        f"{name} = internal addrspace(3) global [{BLOCK * stride} x i8] poison, align 16"
    )
    return lambda lane: b.address(name, b.binary("mul", lane, stride), 3)


def has_room(b) -> bool:
    return b.is_kernel and len(b.setting.definitions) < 12


@rule(is_plain, 1.2, "memory")
def exchanged(b, kind):
    if not b.is_whole or not has_room(b):
        return b.value(kind)
    stride = kind.size // 8
    at, alignment = lds(b, stride), min(stride & -stride, b.pick(1, 4, 16))
    b.lines.append(f"store {b.value(kind)}, {at(Value(I32, '%lane'))}, align {alignment}")
    b.lines += BARRIER
    other = (
        b.binary("xor", Value(I32, "%lane"), 65) if b.chance(0.5) else b.below(b.value(I32), BLOCK)
    )
    return b.emit(kind, f"load {kind}, {at(other)}, align {alignment}")


@rule(lambda kind: is_plain(kind) and kind.size <= 64, 1, "memory")
def from_private_array(b, kind):
    count, array = b.pick(2, 3, 4, 8, 40), f"%{b.fresh()}"
    b.entry.append(f"{array} = alloca [{count} x {kind}], align 8, addrspace(5)")

    def at(index):
        return (
            "ptr addrspace(5) "
            + b.emit(I32, f"getelementptr {kind}, ptr addrspace(5) {array}, {index}").name
        )

    b.lines.append(f"store [{count} x {kind}] zeroinitializer, ptr addrspace(5) {array}")
    for _ in range(2):
        b.lines.append(f"store {b.value(kind)}, {at(b.below(b.operand(I32), count))}")
    volatile = b.pick("", "", "volatile ")
    return b.emit(kind, f"load {volatile}{kind}, {at(b.below(b.value(I32), count))}")


@rule(is_plain, 1, "memory")
def gathered(b, kind):
    if not b.is_kernel:
        return b.value(kind)
    offset = b.offset(b.input_row(kind), b.below(b.value(I32), BLOCK).name)
    space = b.pick(0, 1, 7)
    if space == 7:
        made = "call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 1048576, i32 u0x31027000)"
    else:
        made = f"{'bitcast' if space else 'addrspacecast'} ptr addrspace(1) %in to ptr addrspace({space})"
    return b.emit(
        kind,
        f"load {kind}, {b.address(b.emit(I32, made).name, offset, space)}, align {b.pick(2, 4, CELL)}",
    )


@rule(lambda kind: kind.element in INPUT_KINDS[:4] and not kind.count, 1, "memory")
def combined_atomically(b, kind):
    if not b.is_whole or not has_room(b):
        return b.value(kind)
    at, own = lds(b, 8), Value(I32, "%lane")
    b.lines.append(f"store {b.operand(kind)}, {at(own)}, align 8")
    b.lines += BARRIER
    operation = b.pick("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax")
    target = b.pick(Value(I32, "3"), b.select(b.value(I1), own, Value(I32, "0")))
    b.emit(
        kind,
        f'atomicrmw {operation} {at(target)}, {b.operand(kind)} syncscope("workgroup") monotonic, align 8',
    )
    b.lines += BARRIER
    return b.emit(kind, f"load {kind}, {at(b.below(own, 8))}, align 8")
