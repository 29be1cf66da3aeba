"""A folder includes only its own headers, those of lower layers, and the public ones."""

import re

# Lowest first; docs/architecture.md gives each one's job.
LAYERS = [
    "support",
    "llvm_host",
    "target",
    "code_object",
    "codegen/ir",
    "codegen/read",
    "codegen/prepare",
    "codegen/split",
    "codegen/hints",
    "codegen/mends",
    "codegen/unit",
    "codegen/link",
    "runtime",
    "emulator/ops",
    "emulator/check",
    "emulator/run",
    "emulator/lanes",
    "emulator/lower",
    "emulator/isa",
    "emulator",
    "jit",
]
BINDINGS = ["c_api", "python", "tools"]


def layer_of(path):
    return max((name for name in LAYERS + BINDINGS if path.startswith(name + "/")), key=len)


def includes(source_dir, folders):
    """Each (file, header) pair of the project's own."""
    for folder in folders:
        for path in sorted((source_dir / folder).rglob("*")):
            if path.suffix in (".h", ".cpp"):
                for header in re.findall(r'^#include "(.+/.+)"', path.read_text(), re.MULTILINE):
                    yield str(path.relative_to(source_dir)), header


def test_no_include_points_up_the_layers(source_dir):
    order = LAYERS + BINDINGS
    pairs = set(includes(source_dir, LAYERS))
    assert pairs
    assert [
        (file, header)
        for file, header in pairs
        if order.index(layer_of(header)) > order.index(layer_of(file))
    ] == []


def test_bindings_stand_on_the_public_api_and_support(source_dir):
    assert [
        (file, header)
        for file, header in includes(source_dir, BINDINGS)
        if layer_of(header) not in ("support", layer_of(file))
    ] == []


def test_public_headers_include_nothing_private(source_dir):
    assert list(includes(source_dir, ["include"])) == []
