"""Writes one function, and makes values of a wanted type by the rules that other modules give."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .values import (
    CELL,
    I32,
    INPUT_KINDS,
    ITEMS,
    ROUND_FLOATS,
    ROWS_OF_A_KIND,
    Type,
    Value,
    constant,
)

FEATURES = (
    "integers",
    "odd",
    "floats",
    "vectors",
    "branches",
    "calls",
    "lanes",
    "memory",
    "intrinsics",
    "pressure",
)


@dataclass(frozen=True)
class Rule:
    make: Callable[[Builder, Type], Value]
    fits: Callable[[Type], bool]
    weight: float
    feature: str


RULES: list[Rule] = []


def rule(fits: Callable[[Type], bool], weight: float, feature: str) -> Callable:
    def register(make: Callable[[Builder, Type], Value]) -> Callable:
        RULES.append(Rule(make, fits, weight, feature))
        return make

    return register


@dataclass
class Setting:
    """What all the functions of one kernel share."""

    random: random.Random
    name: str
    arch: str
    wave: int
    features: frozenset[str]
    rules: list[Rule]
    kinds: list[Type]  # that values tend to have
    uniform: float  # how often a load is the same for a whole workgroup
    definitions: list[str]


class Builder:
    def __init__(self, setting: Setting, parameters: list[Value] | None = None) -> None:
        self.setting = setting
        self.random = setting.random
        self.is_kernel = parameters is None
        self.is_whole = self.is_kernel  # every lane of the workgroup is here
        self.values = list(parameters or [])
        self.lines: list[str] = []
        self.entry: list[str] = []
        self.block = "entry"
        self.depth = 0
        self._count = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def emit(self, kind: Type, text: str, open_zero: bool = False) -> Value:
        value = Value(kind, f"%{self.fresh()}", open_zero)
        self.lines.append(f"{value.name} = {text}")
        return value

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def binary(self, operation: str, a: Value, b: Value | float) -> Value:
        other = b if isinstance(b, Value) else constant(a.type, b)
        return self.emit(a.type, f"{operation} {a}, {other.name}")

    def compare(self, test: str, a: Value, b: Value | float) -> Value:
        other = b if isinstance(b, Value) else constant(a.type, b)
        return self.emit(
            a.type.of(1), f"{'f' if a.type.is_float else 'i'}cmp {test} {a}, {other.name}"
        )

    def select(self, test: Value, a: Value, b: Value) -> Value:
        return self.emit(a.type, f"select {test}, {a}, {b}", a.open_zero or b.open_zero)

    def call(self, kind: Type, name: str, *operands: object) -> Value:
        return self.emit(kind, f"call {kind} @llvm.{name}({', '.join(map(str, operands))})")

    def cast(self, operation: str, value: Value, kind: Type) -> Value:
        return value if value.type == kind else self.emit(kind, f"{operation} {value} to {kind}")

    def resize(self, value: Value, kind: Type, extension: str | None = None) -> Value:
        grows = kind.bits > value.type.bits
        return self.cast(extension or self.pick("zext", "sext") if grows else "trunc", value, kind)

    def below(self, value: Value, bound: int) -> Value:
        is_power = bound & bound - 1 == 0
        return (
            self.binary("and", value, bound - 1) if is_power else self.binary("urem", value, bound)
        )

    def any_type(self, like: Type | None = None, is_float: bool | None = None) -> Type:
        """With the shape of `like`."""
        kinds = [it for it in self.setting.kinds if is_float in (None, it.is_float)]
        kind = self.random.choice(kinds or [Type("float") if is_float else I32])
        if like is not None:
            kind = kind.times(like.count)
        return kind if kind.size <= 8 * CELL else kind.of("half" if kind.is_float else 16)

    def constant(self, kind: Type) -> Value:
        if kind.count and self.chance(0.4):
            elements = ", ".join(str(self.constant(kind.times(0))) for _ in range(kind.count))
            return Value(kind, f"<{elements}>")
        if kind.is_float:
            return constant(kind, self.pick(*ROUND_FLOATS, 0.0, 1.0, float("inf")))
        power = 1 << self.random.randrange(kind.bits)
        whole = self.random.getrandbits(kind.bits)
        mask = sum(0xFF << byte for byte in range(0, kind.bits, 8) if self.chance(0.5))
        small = self.random.randint(-17, 65)
        return constant(kind, self.pick(0, 1, -1, power, power - 1, -power, whole, mask, small))

    def offset(self, row: int, index: str) -> Value:
        return self.binary("add", self.binary("mul", Value(I32, index), CELL), row * ITEMS * CELL)

    def address(self, base: str, offset: Value, space: int = 1) -> str:
        pointer = f"ptr addrspace({space})"
        return f"{pointer} {self.emit(I32, f'getelementptr inbounds i8, {pointer} {base}, {offset}').name}"

    def input_row(self, kind: Type) -> int:
        element = kind.element if kind.element in INPUT_KINDS else "i64"
        return INPUT_KINDS.index(element) * ROWS_OF_A_KIND + self.random.randrange(ROWS_OF_A_KIND)

    def load(self, kind: Type) -> Value:
        if kind.element not in INPUT_KINDS:
            whole = kind.of(next((bits for bits in (8, 16, 32) if bits >= kind.bits), 64))
            if kind.bits <= 64 and whole.size <= 8 * CELL:
                return self.resize(self.load(whole), kind)
        index = "%group" if self.chance(self.setting.uniform) else "%item"
        at = self.address("%in", self.offset(self.input_row(kind), index))
        if kind.bits > 64:
            return self.resize(
                self.emit(kind.of(128), f"load {kind.of(128)}, {at}, align 16"), kind
            )
        return self.emit(kind, f"load {kind}, {at}, align {self.pick(1, 2, 4, 4, 8, 16, 16, 32)}")

    def _leaf(self, kind: Type) -> Value:
        if self.is_kernel:
            return self.load(kind)
        return self.constant(kind)

    def value(self, kind: Type, open_zero: bool = False) -> Value:
        """One that exists, or a new one. `open_zero` accepts one whose zero may have either sign."""
        known = [it for it in self.values if it.type == kind]
        if known and self.chance(0.25 if self.is_kernel or self.depth > 0 else 1):
            value = self.random.choice(known[-self.pick(2, 4, 99) :])
        else:
            rules = [it for it in self.setting.rules if it.fits(kind)]
            if self.depth <= 0 or not rules or self.chance(0.1):
                value = self._leaf(kind)
            else:
                self.depth -= 1
                value = self.random.choices(rules, [it.weight for it in rules])[0].make(self, kind)
                self.depth += 1
            self.values.append(value)
        return self.binary("fadd", value, 0.0) if value.open_zero and not open_zero else value

    def operand(self, kind: Type) -> Value:
        return self.constant(kind) if self.chance(0.3) else self.value(kind)

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        """For code that not all lanes may run, and whose values later code may not see."""
        count, is_whole, self.is_whole = len(self.values), self.is_whole, False
        yield
        del self.values[count:]
        self.is_whole = is_whole
