"""The float operations whose results the IR defines exactly."""

from dataclasses import replace

from .builder import Builder, rule
from .integers import is_flag, is_number
from .values import F32, Type, Value, constant

TESTS = [
    "oeq",
    "one",
    "olt",
    "ole",
    "ogt",
    "oge",
    "ord",
    "uno",
    "ueq",
    "une",
    "ult",
    "ule",
    "ugt",
    "uge",
]
QUIET_BITS = {"half": 1 << 9, "bfloat": 1 << 6, "float": 1 << 22, "double": 1 << 51}


def is_float(kind: Type) -> bool:
    return kind.is_float


def is_ieee(kind: Type) -> bool:
    return kind.is_float and kind.element != "bfloat"


def without_nans(b: Builder, value: Value) -> Value:
    """The IR leaves a NaN's bits open, so they must not reach anything else."""
    return b.select(b.compare("uno", value, 0.0), constant(value.type, 2.0), value)


def modified(b: Builder, value: Value) -> Value:
    """With the changes of sign that a GPU makes in passing."""
    kind = value.type
    if b.chance(0.15):
        value = b.call(kind, "fabs", value)
    if b.chance(0.15):
        value = b.pick(
            lambda: b.emit(kind, f"fneg {value}"),
            lambda: b.binary("fsub", constant(kind, b.pick(0.0, -0.0)), value),
        )()
    return value


def extreme(b: Builder, name: str, x: Value, y: Value) -> Value:
    is_open = x.open_zero or y.open_zero or name in ("minnum", "maxnum")
    return replace(b.call(x.type, name, x, y), open_zero=is_open)


def converted(b: Builder, value: Value, kind: Type) -> Value:
    if value.type != kind and value.type.bits == kind.bits:
        value = b.cast("fpext", value, kind.of("float"))
    return b.cast("fpext" if kind.bits > value.type.bits else "fptrunc", value, kind)


@rule(is_float, 6, "floats")
def arithmetic(b, kind):
    operands = [modified(b, b.value(kind)), modified(b, b.operand(kind))]
    return b.binary(b.pick("fadd", "fsub", "fmul", "fmul"), *operands[:: b.pick(1, -1)])


@rule(is_ieee, 1.5, "floats")
def fused(b, kind):
    return b.call(kind, "fma", *(modified(b, it(kind)) for it in (b.value, b.operand, b.operand)))


@rule(lambda kind: kind.is_float and kind.count <= 2, 0.7, "floats")
def quotient(b, kind):
    if b.chance(0.3):
        return b.call(kind, "sqrt", modified(b, b.value(kind)))
    return b.binary("fdiv", modified(b, b.operand(kind)), modified(b, b.operand(kind)))


@rule(is_float, 1.5, "floats")
def rounded(b, kind):
    return b.call(
        kind,
        b.pick("floor", "ceil", "trunc", "rint", "round", "roundeven", "canonicalize"),
        modified(b, b.value(kind)),
    )


@rule(is_float, 2, "floats")
def least_or_most(b, kind):
    name = b.pick("min", "max") + b.pick("num", "num", "imum", "imumnum")
    x = b.value(kind, open_zero=True)
    y = b.pick(b.operand(kind), b.value(kind, open_zero=True))
    return extreme(b, name, x, y)


@rule(is_float, 1, "floats")
def clamped(b, kind):
    value, family = b.value(kind), b.pick("num", "num", "num", "imum", "imumnum")
    if b.chance(0.4):
        twin = b.pick(b.call(kind, "fabs", value), b.emit(kind, f"fneg {value}"), value)
        value = extreme(b, b.pick("max", "min") + family, value, twin)
    low, high = b.pick((0.0, 1.0), (0.0, 1.0), (-1.0, 4.0), (2.0, 0.5))
    for name, bound in [("max", low), ("min", high)][:: b.pick(1, 1, -1)]:
        value = extreme(b, name + family, value, constant(kind, bound))
    return value


@rule(is_float, 2, "floats")
def choice_among_compared(b, kind):
    x, y = modified(b, b.value(kind)), b.pick(b.constant(kind), b.value(kind))
    arms = [x, y, b.pick(b.operand(kind), b.emit(kind, f"fneg {x}"))]
    return b.select(b.compare(b.pick(*TESTS), x, y), *b.random.sample(arms, 2))


@rule(is_float, 3, "floats")
def changed_precision(b, kind):
    return converted(b, modified(b, b.value(b.any_type(kind, True))), kind)


@rule(is_ieee, 1, "floats")
def in_single_precision(b, kind):
    single = kind.of("float")
    operands = [converted(b, b.value(b.pick(kind, kind.of("half"), single)), single) for _ in "abc"]
    result = (
        b.call(single, "fma", *operands)
        if b.chance(0.3)
        else b.binary(b.pick("fmul", "fadd"), *operands[:2])
    )
    return converted(b, result, kind)


@rule(is_float, 0.8, "floats")
def copied_sign(b, kind):
    source = b.any_type(kind, True)
    sign = b.load(source) if b.is_kernel and b.chance(0.5) else b.value(source)
    return b.call(kind, "copysign", b.operand(kind), converted(b, without_nans(b, sign), kind))


@rule(is_float, 1.5, "floats")
def from_integer(b, kind):
    source = b.any_type(kind, False)
    return b.cast(b.pick("sitofp", "uitofp"), b.value(source.of(min(source.bits, 64))), kind)


@rule(is_float, 0.7, "floats")
def from_bits(b, kind):
    return b.cast(
        "bitcast", b.binary("or", b.value(kind.of(kind.bits)), QUIET_BITS[kind.element]), kind
    )


@rule(is_ieee, 0.4, "floats")
def scaled(b, kind):
    return b.call(
        kind, "ldexp", b.value(kind), b.binary("ashr", b.operand(kind.of(32)), b.pick(0, 24, 27))
    )


@rule(lambda kind: kind == F32, 0.1, "floats")
def small_power(b, kind):
    base, exponent = (
        b.cast("sitofp", b.binary(it, b.value(kind.of(32)), 30), kind) for it in ("ashr", "lshr")
    )
    return replace(b.call(kind, "rint", b.call(kind, "pow", base, exponent)), open_zero=True)


@rule(lambda kind: is_number(kind) and kind.bits <= 64, 1.2, "floats")
def to_integer(b, kind):
    value, sign = modified(b, b.value(b.any_type(kind, True))), b.pick("s", "u")
    if b.chance(0.5):
        return b.call(kind, f"fpto{sign}i.sat", value)
    bound = 2.0 ** min(kind.bits - 1, 15 if value.type.element == "half" else 63)
    size = b.call(value.type, "fabs", value)
    safe = b.select(
        b.compare("olt", size, bound), value if sign == "s" else size, constant(value.type, 1.0)
    )
    return b.cast(f"fpto{sign}i", safe, kind)


@rule(lambda kind: kind.element in ("i16", "i32", "i64"), 0.7, "floats")
def to_bits(b, kind):
    source = kind.of({16: b.pick("half", "bfloat"), 32: "float", 64: "double"}[kind.bits])
    return b.cast("bitcast", without_nans(b, b.value(source)), kind)


@rule(is_flag, 5, "floats")
def comparison(b, kind):
    compared = b.any_type(kind, True)
    value = modified(b, b.value(compared))
    if b.chance(0.2):
        return b.call(
            kind, "is.fpclass", value, f"i32 {b.random.getrandbits(8) << 2 | b.pick(0, 3)}"
        )
    return b.compare(b.pick(*TESTS), value, b.operand(compared))
