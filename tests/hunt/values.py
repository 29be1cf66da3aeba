"""The types and values that kernels are made of, and the data that they run on."""

import struct
from dataclasses import dataclass, replace

import numpy as np

BLOCK, GRID = 128, 3
ITEMS = BLOCK * GRID
CELL = 32  # bytes that each work-item has in each row of the input and of the output
ROWS_OF_A_KIND = 4
FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
INPUT_KINDS = ["i8", "i16", "i32", "i64", *FLOAT_BITS]
ROUND_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 4.0, 10.0, 0.25, 255.0, -0.75]


@dataclass(frozen=True)
class Type:
    element: str
    count: int = 0  # 0 for a scalar

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>" if self.count else self.element

    @property
    def is_float(self) -> bool:
        return self.element in FLOAT_BITS

    @property
    def bits(self) -> int:
        return FLOAT_BITS.get(self.element) or int(self.element[1:])

    @property
    def size(self) -> int:
        return self.bits * (self.count or 1)

    def of(self, element: str | int) -> "Type":
        return replace(self, element=f"i{element}" if isinstance(element, int) else element)

    def times(self, count: int) -> "Type":
        return replace(self, count=count)


I1, I32, I64, F32 = Type("i1"), Type("i32"), Type("i64"), Type("float")


@dataclass(frozen=True)
class Value:
    type: Type
    name: str
    open_zero: bool = False  # the IR lets a zero here have either sign

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def constant(kind: Type, number: float) -> Value:
    if kind.is_float:
        text = f"0x{struct.unpack('<Q', struct.pack('<d', number))[0]:016X}"
    else:
        half = 1 << kind.bits - 1
        text = str((int(number) + half) % (2 * half) - half)
    return Value(kind, f"splat ({kind.element} {text})" if kind.count else text)


def _integers(random: np.random.Generator, bits: int, count: int) -> np.ndarray:
    whole = random.integers(0, 2**64, count, np.uint64)
    power = np.uint64(1) << random.integers(0, bits, count).astype("u8")
    edge = np.uint64(1) << np.minimum(
        random.choice([0, 0, 7, 15, 23, 31, 63], count), bits - 1
    ).astype("u8")
    near = random.integers(-1, 2, count).astype("u8")
    small = random.integers(-4, 9, count).astype("u8")
    forms = [whole, whole, whole, whole % power, power + near, -edge, edge + near, small]
    return np.choose(random.integers(0, len(forms), count), forms).astype(f"u{bits // 8}")


def _floats(random: np.random.Generator, kind: str, count: int) -> np.ndarray:
    dtype = np.dtype({"half": "f2", "double": "f8"}.get(kind, "f4"))
    limits = np.finfo(dtype)
    edges = [0.0, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal, 2.0**31, 2.5]
    with np.errstate(all="ignore"):
        forms = [
            random.standard_normal(count),
            random.standard_normal(count) * 2.0 ** random.integers(-12, 36, count),
            _integers(random, 8 * dtype.itemsize, count).view(dtype) * dtype.type(1),
            random.choice(ROUND_FLOATS, count),
            random.choice(edges, count) * random.choice([-1, 1], count),
        ]
        values = np.choose(
            random.integers(0, len(forms), count), [it.astype(dtype) for it in forms]
        )
    values[np.isnan(values)] = np.nan  # the IR leaves open what becomes of a signalling one
    return (values.view("u4") >> 16).astype("u2") if kind == "bfloat" else values


def make_input(seed: int) -> np.ndarray:
    """Rows of each of the `INPUT_KINDS`, rich in the values at which arithmetic changes course."""
    random = np.random.default_rng(seed)
    rows = []
    for kind in map(Type, INPUT_KINDS):
        count = ROWS_OF_A_KIND * ITEMS * CELL * 8 // kind.bits
        values = (
            _floats(random, kind.element, count)
            if kind.is_float
            else _integers(random, kind.bits, count)
        )
        rows.append(values.view("u1"))
    return np.concatenate(rows)
