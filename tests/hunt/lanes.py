"""Operations across the lanes of a wave, and the GPU's own exact intrinsics."""

from .builder import rule
from .floats import modified
from .values import F32, I1, I32, Type, Value


def is_word(kind: Type) -> bool:
    return kind == I32


@rule(is_word, 1, "lanes")
def lane_id(b, kind):
    if not b.is_kernel:
        return b.value(kind)
    mask = b.binary("shl", b.operand(kind), b.pick(0, 5, 6))
    return b.binary(b.pick("and", "and", "xor", "add"), Value(I32, "%lane"), mask)


@rule(lambda kind: not kind.count and not kind.is_float, 1.5, "lanes")
def vote(b, kind):
    votes = b.call(I32.of(b.setting.wave), "amdgcn.ballot", b.value(I1))
    if kind == I1:
        return b.compare(b.pick("eq", "ne"), votes, 0)
    return b.resize(b.call(votes.type, "ctpop", votes) if b.chance(0.3) else votes, kind)


@rule(lambda kind: kind.size in (16, 32, 64) and kind.bits >= 16 and kind.count != 1, 1, "lanes")
def first_lane(b, kind):
    if b.is_whole and b.chance(0.5):
        return b.call(
            kind, "amdgcn.readlane", b.value(kind), f"i32 {b.random.randrange(b.setting.wave)}"
        )
    return b.call(kind, "amdgcn.readfirstlane", b.value(kind))


@rule(lambda kind: kind.element in ("i32", "i64") and not kind.count, 0.6, "lanes")
def reduction(b, kind):
    name = b.pick("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax")
    return b.call(kind, f"amdgcn.wave.reduce.{name}", b.operand(kind), "i32 0")


@rule(lambda kind: kind.size in (32, 64) and not kind.count and kind.bits >= 32, 3, "lanes")
def dpp(b, kind):
    if not b.is_whole:
        return b.value(kind)
    row = b.pick(0x100, 0x110, 0x120) + b.random.randint(1, 15)
    waves = (
        [0x130, 0x134, 0x138, 0x13C, 0x142, 0x143]
        if b.setting.arch.startswith("gfx9")
        else [0x153, 0x165]
    )
    control = b.pick(b.random.getrandbits(8), row, row, b.pick(0x140, 0x141, *waves))
    masks = [f"i32 {b.pick(15, 15, 15, b.random.getrandbits(4))}" for _ in range(2)]
    return b.call(
        kind,
        "amdgcn.update.dpp",
        b.operand(kind),
        b.value(kind),
        f"i32 {control}",
        *masks,
        f"i1 {b.pick(0, 1)}",
    )


@rule(is_word, 1, "lanes")
def permuted(b, kind):
    if not b.is_whole:
        return b.value(kind)
    if b.chance(0.3):
        return b.call(kind, "amdgcn.ds.swizzle", b.value(kind), f"i32 {b.random.getrandbits(15)}")
    return b.call(kind, "amdgcn.ds.bpermute", b.binary("and", b.value(kind), 124), b.value(kind))


@rule(is_word, 2, "intrinsics")
def bit_tricks(b, kind):
    name = b.pick(
        "perm",
        "alignbyte",
        "sad.u8",
        "sad.u16",
        "msad.u8",
        "lerp",
        "mbcnt.lo",
        "mul.u24",
        "mul.i24",
        "ubfe",
        "sbfe",
    )
    if name.endswith("bfe"):
        first = b.random.randrange(31)
        return b.call(
            kind,
            f"amdgcn.{name}",
            b.value(kind),
            f"i32 {first}",
            f"i32 {b.random.randint(1, 31 - first)}",
        )
    rest = [b.operand(kind) for _ in range(1 if name.startswith(("mul", "mbcnt")) else 2)]
    return b.call(kind, f"amdgcn.{name}", b.value(kind), *rest)


@rule(lambda kind: kind == F32, 1.5, "intrinsics")
def legacy_product(b, kind):
    return b.call(kind, "amdgcn.fmul.legacy", modified(b, b.value(kind)), b.operand(kind))


@rule(lambda kind: kind == Type("half", 2), 1.5, "intrinsics")
def packed_towards_zero(b, kind):
    return b.call(kind, "amdgcn.cvt.pkrtz", modified(b, b.value(F32)), b.operand(F32))
