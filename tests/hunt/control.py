"""Branches, loops and calls."""

from .builder import Builder, rule
from .values import I1, I32, Type, Value


def any_type(_: Type) -> bool:
    return True


def phi(b: Builder, incoming: list[tuple[Value, str]]) -> Value:
    kind = incoming[0][0].type
    return b.emit(
        kind, f"phi {kind} " + ", ".join(f"[{it.name}, %{block}]" for it, block in incoming)
    )


@rule(any_type, 1.2, "branches")
def branch(b, kind):
    arms, join = [b.fresh() for _ in range(b.pick(1, 2, 2, 3))], b.fresh()
    incoming = []
    if len(arms) == 3:
        choice = b.below(b.value(I32), 4)
        b.lines.append(
            f"switch {choice}, label %{arms[0]} [i32 1, label %{arms[1]} i32 2, label %{arms[2]}]"
        )
    else:
        skipped, test = b.operand(kind) if len(arms) == 1 else None, b.value(I1)
        incoming = [(skipped, b.block)] if skipped else []
        b.lines.append(f"br {test}, label %{arms[0]}, label %{[*arms, join][1]}")
    for arm in arms:
        b.start(arm)
        with b.nested():
            incoming.append((b.operand(kind), b.block))
        b.lines.append(f"br label %{join}")
    b.start(join)
    return phi(b, incoming)


@rule(any_type, 1, "branches")
def loop(b, kind):
    rounds = b.below(b.value(I32), b.pick(2, 4, 8))
    firsts = [b.operand(it) for it in (kind, b.any_type())]
    before, (head, rest, done) = b.block, (b.fresh() for _ in range(3))
    counter, *carried = (Value(it, f"%{b.fresh()}") for it in (I32, *(it.type for it in firsts)))
    b.lines.append(f"br label %{head}")
    b.start(head)
    place = len(b.lines)
    with b.nested():
        b.values += [counter, *carried[::-1]]
        leaves = b.value(I1) if b.chance(0.4) else Value(I1, "false")
        early, seen = (b.value(kind), b.block), b.values[:]
        b.lines.append(f"br {leaves}, label %{done}, label %{rest}")
        b.start(rest)
        lasts = [b.value(it.type) for it in carried]
        if kind.bits > 1:
            lasts[0] = b.binary(
                b.pick("fadd", "fmul") if kind.is_float else b.pick("add", "xor"),
                lasts[0],
                carried[0],
            )
        step = b.binary("add", counter, 1)
        b.lines.append(f"br {b.compare('ule', step, rounds)}, label %{head}, label %{done}")
    latch = b.block
    for value, first, last in zip(
        [counter, *carried], [Value(I32, "0"), *firsts], [step, *lasts], strict=True
    ):
        b.lines.insert(
            place,
            f"{value.name} = phi {value.type} [{first.name}, %{before}], [{last.name}, %{latch}]",
        )
    b.start(done)
    b.values = seen  # each lane keeps what it computed in its own last round
    return phi(b, [early, (lasts[0], latch)])


@rule(any_type, 0.8, "calls")
def call(b, kind):
    if not b.is_kernel:
        return b.value(kind)
    arguments = [b.value(it) for it in [kind, *(b.any_type() for _ in range(b.pick(0, 1, 3)))]]
    parameters = [Value(it.type, f"%p{i}") for i, it in enumerate(arguments)]
    names = []
    for _ in range(b.pick(1, 1, 1, 2)):
        callee = Builder(b.setting, parameters)
        callee.depth = 2
        result = callee.value(kind)
        names.append(f"@{b.setting.name}.{b.fresh()}")
        body = "\n".join([*callee.entry, *callee.lines])
        b.setting.definitions.append(
            f"define internal {kind} {names[-1]}({', '.join(map(str, parameters))}) noinline convergent {{\n"
            f"entry:\n{body}\nret {result}\n}}"
        )
    if len(names) > 1:
        names[0] = b.emit(I32, f"select {b.value(I1)}, ptr {names[0]}, ptr {names[1]}").name
    return b.emit(kind, f"call {kind} {names[0]}({', '.join(map(str, arguments))}) convergent")
