"""Building vectors, and taking them apart."""

from .builder import rule
from .integers import is_number
from .values import CELL, I32, Type


def some_vector(b, kind):
    return kind.times(b.pick(*(it for it in (1, 2, 2, 3, 4, 4, 8) if it * kind.bits <= 8 * CELL)))


def index(b, kind):
    return (
        f"i32 {b.random.randrange(kind.count)}"
        if b.chance(0.7)
        else b.below(b.value(I32), kind.count)
    )


@rule(lambda kind: not kind.count and kind.bits <= 64, 1.5, "vectors")
def element(b, kind):
    source = some_vector(b, kind)
    return b.emit(kind, f"extractelement {b.value(source)}, {index(b, source)}")


@rule(lambda kind: kind.count > 0, 2, "vectors")
def inserted(b, kind):
    return b.emit(
        kind, f"insertelement {b.operand(kind)}, {b.value(kind.times(0))}, {index(b, kind)}"
    )


@rule(lambda kind: kind.count > 0, 3, "vectors")
def shuffled(b, kind):
    source = b.pick(kind, some_vector(b, kind))
    order = ", ".join(f"i32 {b.random.randrange(2 * source.count)}" for _ in range(kind.count))
    return b.emit(
        kind, f"shufflevector {b.value(source)}, {b.operand(source)}, {kind.of(32)} <{order}>"
    )


@rule(lambda kind: not kind.is_float and kind.size % 8 == 0, 1.5, "vectors")
def regrouped(b, kind):
    bits = b.pick(
        *(it for it in (8, 16, 32, 64) if kind.size % it == 0 and kind.size <= 16 * it), 0
    )
    if not bits:
        return b.value(kind)
    return b.cast(
        "bitcast", b.value(Type(f"i{bits}", kind.size // bits if kind.size > bits else 0)), kind
    )


@rule(lambda kind: is_number(kind) and not kind.count and kind.bits <= 64, 0.5, "vectors")
def reduced(b, kind):
    name = b.pick("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
    return b.call(kind, f"vector.reduce.{name}", b.value(some_vector(b, kind)))
