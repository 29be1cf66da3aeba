"""Integer arithmetic of all widths."""

from .builder import Builder, rule
from .values import I1, I32, Type, Value, constant

TESTS = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]


def is_integer(kind: Type) -> bool:
    return not kind.is_float


def is_number(kind: Type) -> bool:
    return not kind.is_float and kind.bits > 1


def is_flag(kind: Type) -> bool:
    return kind.element == "i1"


def count(b: Builder, kind: Type) -> int:
    return b.pick(b.random.randrange(kind.bits), b.random.randrange(0, kind.bits, 8), kind.bits - 1)


def narrow(b: Builder, kind: Type, signed: bool, bits: int) -> Value:
    """A value that plainly fits fewer bits than its type has."""
    if bits >= kind.bits:
        return b.value(kind)
    if b.chance(0.5) and (bits in (8, 16, 32) or not kind.count):
        return b.resize(b.value(kind.of(bits)), kind, "sext" if signed else "zext")
    if signed or b.chance(0.3):
        return b.binary("ashr" if signed else "lshr", b.value(kind), kind.bits - bits)
    return b.binary("and", b.value(kind), (1 << bits) - 1)


def narrow_pair(b: Builder, kind: Type, signed: bool) -> tuple[Value, Value]:
    bits = b.pick(8, 16, 23, 24, 24, 25, 32, b.random.randint(2, 40), 99, 99)
    second = bits if b.chance(0.7) else b.random.randint(2, 33)
    return narrow(b, kind, signed, bits), narrow(b, kind, signed != b.chance(0.1), second)


@rule(is_number, 5, "integers")
def arithmetic(b, kind):
    operands = [b.value(kind), b.operand(kind)]
    return b.binary(b.pick("add", "add", "sub", "mul"), *operands[:: b.pick(1, -1)])


@rule(is_integer, 3, "integers")
def logic(b, kind):
    return b.binary(b.pick("and", "or", "xor"), b.value(kind), b.operand(kind))


@rule(is_integer, 1, "integers")
def tangled_logic(b, kind):
    terms = [b.value(kind) for _ in range(3)]
    for _ in range(b.random.randint(3, 6)):
        other = b.pick(*terms, *terms, constant(kind, -1))
        terms.append(b.binary(b.pick("and", "or", "xor"), b.pick(*terms[-2:]), other))
    return terms[-1]


@rule(is_number, 4, "integers")
def shift(b, kind):
    amount = count(b, kind) if b.chance(0.7) else b.below(b.value(kind), kind.bits)
    return b.binary(b.pick("shl", "lshr", "ashr"), b.value(kind), amount)


@rule(is_number, 2, "integers")
def product(b, kind):
    result = b.binary("mul", *narrow_pair(b, kind, b.chance(0.5)))
    if b.chance(0.2):
        result = b.binary(b.pick("lshr", "ashr"), result, kind.bits // 2)
    return b.binary("add", result, b.value(kind)) if b.chance(0.6) else result


@rule(lambda kind: is_number(kind) and kind.size <= 64, 1.2, "integers")
def division(b, kind):
    signed = b.chance(0.5)
    n, d = narrow_pair(b, kind, signed)
    d = b.constant(kind) if b.chance(0.25) else d
    bad = b.compare("eq", d, 0)
    if signed:
        overflows = b.binary("and", b.compare("eq", n, 1 << kind.bits - 1), b.compare("eq", d, -1))
        bad = b.binary("or", bad, overflows)
    return b.binary("us"[signed] + b.pick("div", "rem"), n, b.select(bad, constant(kind, 1), d))


@rule(lambda kind: is_number(kind) and kind.bits % 16 == 0, 1.5, "integers")
def packed_bytes(b, kind):
    sources, result, place = [b.value(kind), b.value(kind)], constant(kind, 0), 0
    while place < kind.bits:
        width = b.pick(8, 8, 16)
        distance = b.random.randrange(0, kind.bits, 8)
        moved = b.binary(b.pick("shl", "lshr", "ashr"), b.pick(*sources), distance)
        result = b.binary("or", result, b.binary("and", moved, (1 << width) - 1 << place))
        place += width
    return result


@rule(lambda kind: is_number(kind) and not kind.count and kind.bits >= 16, 0.5, "integers")
def sum_of_products(b, kind):
    pieces, sign = Type(b.pick("i8", "i8", "i16"), 4), b.pick("zext", "sext", None)
    rows, total = [b.value(pieces), b.value(pieces)], b.operand(kind)
    for index in b.random.sample(range(4), b.pick(2, 3, 4, 4)):
        pair = [b.emit(pieces.times(0), f"extractelement {row}, i32 {index}") for row in rows]
        term = b.binary("mul", *(b.resize(it, kind, sign) for it in pair))
        total = b.binary(b.pick(*["add"] * 6, "sub", "xor"), term, total)
    return total


def with_overflow(b: Builder, name: str, x: Value, y: Value) -> tuple[Value, Value]:
    pair = f"{{{x.type}, {x.type.of(1)}}}"
    both = b.emit(I32, f"call {pair} @llvm.{name}.with.overflow({x}, {y})").name
    return b.emit(x.type, f"extractvalue {pair} {both}, 0"), b.emit(
        x.type.of(1), f"extractvalue {pair} {both}, 1"
    )


@rule(lambda kind: is_number(kind) and kind.bits <= 64, 1.2, "integers")
def carries(b, kind):
    name = b.pick("uadd", "uadd", "usub", "sadd", "ssub", "umul", "smul")
    result, carry = with_overflow(b, name, b.value(kind), b.operand(kind))
    if b.chance(0.6):
        upper = b.binary(b.pick("add", name[1:]), b.value(kind), b.operand(kind))
        result, carry = with_overflow(b, name, upper, b.resize(carry, kind, "zext"))
    return b.binary(b.pick("xor", "add", "sub"), result, b.resize(carry, kind))


@rule(is_number, 4, "integers")
def resized(b, kind):
    source = b.any_type(kind, False).of(1) if b.chance(0.15) else b.any_type(kind, False)
    return b.resize(b.value(source), kind)


@rule(is_number, 3, "integers")
def library(b, kind):
    name = b.pick(
        *[
            "umin",
            "umax",
            "smin",
            "smax",
            "uadd.sat",
            "usub.sat",
            "sadd.sat",
            "ssub.sat",
            "ctpop",
            "bitreverse",
            "ctlz",
            "cttz",
            "abs",
            "fshl",
            "fshr",
            "bswap",
        ]
    )
    x = b.value(kind)
    if name in ("ctlz", "cttz", "abs"):
        return b.call(kind, name, x, "i1 false")
    if name in ("ctpop", "bitreverse", "bswap"):
        return b.call(kind, name if kind.bits % 16 == 0 else "ctpop", x)
    if name.startswith("fsh"):
        return b.call(kind, name, x, b.pick(x, b.value(kind)), b.operand(kind))
    return b.call(kind, name, x, b.operand(kind))


@rule(is_number, 0.7, "integers")
def clamped(b, kind):
    sign, edge = b.pick("s", "u"), 1 << count(b, kind)
    low, high = b.pick((-edge, edge - 1), (0, edge - 1), (0, 255), (-3, 40))
    steps = [(f"{sign}max", low), (f"{sign}min", high)][:: b.pick(1, -1)]
    value = b.value(kind)
    for name, bound in steps:
        value = b.call(kind, name, value, constant(kind, bound))
    return value


@rule(is_flag, 8, "integers")
def comparison(b, kind):
    compared = b.any_type(kind, False)
    return b.compare(b.pick(*TESTS), b.value(compared), b.operand(compared))


@rule(lambda _: True, 2, "integers")
def choice(b, kind):
    return b.select(b.value(b.pick(I1, kind.of(1))), b.operand(kind), b.value(kind))


@rule(is_number, 1, "integers")
def choice_among_compared(b, kind):
    x, y = b.value(kind), b.operand(kind)
    arms = [x, y, b.operand(kind), b.binary("sub", x, y), b.binary("sub", y, x)]
    return b.select(b.compare(b.pick(*TESTS), x, y), *b.random.sample(arms, 2))
