"""Seeded random modules give the same results and symbols whether they are split or not.

WAVEJIT_TEST_MODULE_SEEDS=1000 is the long run.
"""

import os
import random
import re

import numpy as np
import pytest

import wavejit

SEEDS = range(int(os.environ.get("WAVEJIT_TEST_MODULE_SEEDS", "24")))
LANES = 64
LINKAGES = ["", "internal", "private", "linkonce_odr", "linkonce", "weak", "weak_odr"]
LOCAL_NAMES = [".L{}", "{}@x", "{} y", "{}", "{}"]


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.lines = ['target triple = "amdgcn-amd-amdhsa"']
        self.counters, self.tables, self.functions, self.pointers = [], [], [], []

    def symbol(self, stem, linkages=LINKAGES):
        """Its name, and the words that come before its kind."""
        name, linkage = f"{stem}{len(self.lines)}", self.rng.choice(linkages)
        if linkage in ("internal", "private"):
            return f'@"{self.rng.choice(LOCAL_NAMES).format(name)}"', linkage
        return f"@{name}", f"{linkage} {self.rng.choice(['protected', 'protected', 'hidden'])}"

    def add_variable(self):
        name, words = self.symbol("v")
        written = self.rng.random() < 0.5
        kind = "global" if written else self.rng.choice(["constant", "global"])
        values = ", ".join(f"i32 {self.rng.randrange(1000)}" for _ in range(LANES))
        unnamed = self.rng.choice(["", "unnamed_addr"])
        self.lines.append(
            f"{name} = {words} {unnamed} addrspace(1) {kind} [{LANES} x i32] [{values}]"
        )
        among = self.counters if written else self.tables
        among.append(name)
        if self.rng.random() < 0.25:
            alias, words = self.symbol("a", ["", "internal", "linkonce_odr", "weak_odr"])
            if not self.lines[-1].split("= ")[1].startswith(("linkonce ", "weak ")):
                self.lines.append(
                    f"{alias} = {words} alias [{LANES} x i32], ptr addrspace(1) {name}"
                )
                among.append(alias)

    def step(self, i):
        """Computes %x{i + 1} from %x{i}."""
        rng, before, after = self.rng, f"%x{i}", f"%x{i + 1}"
        kinds = [self.counters, self.tables, self.functions, self.functions, self.pointers]
        among = rng.choice([kind for kind in kinds if kind])
        name = rng.choice(among)
        if among is self.functions:
            return f"{after} = call i32 {name}(i32 {before})"
        if among is self.pointers:
            return f"""%b{i} = and i32 %lane, 1
            %p{i} = getelementptr ptr, ptr addrspace(1) {name}, i32 %b{i}
            %f{i} = load ptr, ptr addrspace(1) %p{i}
            {after} = call i32 %f{i}(i32 {before})"""
        index = "%lane" if among is self.counters else rng.choice(["%lane", "3"])
        store = f"store i32 {after}, ptr addrspace(1) %p{i}" if among is self.counters else ""
        return f"""%p{i} = getelementptr i32, ptr addrspace(1) {name}, i32 {index}
        %v{i} = load i32, ptr addrspace(1) %p{i}
        %m{i} = mul i32 {before}, {rng.randrange(3, 99, 2)}
        {after} = add i32 %m{i}, %v{i}
        {store}"""

    def body(self):
        count = self.rng.randint(1, 2)
        steps = "\n".join(self.step(i) for i in range(count))
        return f"%lane = call i32 @llvm.amdgcn.workitem.id.x()\n{steps}", f"%x{count}"

    def add_function(self):
        name, words = self.symbol("f")
        body, result = self.body()
        inlining = self.rng.choice(["", "noinline"])
        self.lines.append(
            f"define {words} i32 {name}(i32 %x0) {inlining} {{\n{body}\nret i32 {result}\n}}"
        )
        self.functions.append(name)
        if self.rng.random() < 0.15:
            table, words = self.symbol("t")
            pair = ", ".join(f"ptr {self.rng.choice(self.functions)}" for _ in range(2))
            self.lines.append(f"{table} = {words} addrspace(1) constant [2 x ptr] [{pair}]")
            self.pointers.append(table)

    def add_kernel(self, name):
        body, result = self.body()
        self.lines.append(f"""define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %x0) {{
        {body}
        %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
        store i32 {result}, ptr addrspace(1) %slot
        ret void\n}}""")


def observe(module, kernels):
    """What each launch gives, and then what the host finds in each variable of numbers."""
    seen = []
    for name in kernels * 2:
        out = np.zeros(LANES, np.int32)
        module.kernel(name).launch(out, len(seen), grid=1, block=LANES)
        seen.append(out.tolist())
    names = sorted(name for name in module.code.globals if not name.startswith("t"))
    return seen, {name: bytes(module.variable(name)) for name in names}


# 962 has a table that only a dead function uses.
@pytest.mark.parametrize("seed", sorted({*SEEDS, 962}))
def test_split_and_whole_agree(seed, llvm_tool, tmp_path):
    rng = random.Random(seed)
    generator = Generator(rng)
    kernels = [f"k{i}" for i in range(rng.randint(2, 4))]
    for _ in range(rng.randint(2, 5)):
        generator.add_variable()
    for _ in range(rng.randint(1, 4)):
        generator.add_function()
    for name in kernels:
        generator.add_kernel(name)
    ir = "\n".join(generator.lines)
    options = {"arch": rng.choice(["gfx942", "gfx1100"]), "spills": "allow"}
    options["kernel_options"] = {rng.choice(kernels): rng.choice([{}, {"fast-math": False}])}

    optimising = wavejit.Jit(wavejit.Device("cpu", run_optimized=True), cache=False)
    split, whole = (optimising.load(ir, split=it, **options) for it in (True, False))
    given = wavejit.Jit("cpu", cache=False).load(ir, **options)
    assert observe(split, kernels) == observe(whole, kernels) == observe(given, kernels)

    def exported(module):
        """But for plain functions, which no runtime looks up."""
        module.code.save(tmp_path / "code")
        lines = llvm_tool("llvm-nm", "--dynamic", "--format=sysv", tmp_path / "code").splitlines()
        return {line.split("|")[0].strip() for line in lines if "OBJECT" in line}

    stated = set(re.findall(r"^@(v\d+) = \w* protected", ir, re.MULTILINE))
    assert exported(split) == exported(whole) >= stated | {f"{name}.kd" for name in kernels}
