"""A folder includes only its own headers, those of lower layers, and the public ones."""

import re
import subprocess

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


def test_files_that_a_build_may_join_keep_their_private_functions_apart(source_dir):
    """Else a call could reach another file's overload in the build that cmake/Unity.cmake makes."""
    joined = re.search(r"set\(folders ([^)]*)", (source_dir / "cmake/Unity.cmake").read_text())[1]
    folders = [it for pattern in joined.split() for it in source_dir.glob(pattern)]
    assert len(folders) > 8
    for folder in folders:
        raw_string = re.compile(r'R"\(.*?\)"', re.S)
        texts = {path: raw_string.sub("", path.read_text()) for path in folder.glob("*.cpp")}
        for path, text in texts.items():
            private = "".join(re.findall(r"^namespace \{$.*?^\}  // namespace$", text, re.M | re.S))
            for name in re.findall(r"^(?![\s/]|using|template)[^(\n=]*?\b(\w+)\(", private, re.M):
                call = re.compile(rf"(?<![\w.>:]){name}\(")
                users = [it.name for it in texts if it != path and call.search(texts[it])]
                assert not users, f"{name} of {path} is also a name in {users}"


def test_no_two_types_share_a_name(source_dir):
    """The linker would mix up their destructors, unless the compiler happens to inline them."""
    homes = {}
    command = ["git", "ls-files", "*.h", "*.cpp", ":!tests", ":!bench", ":!examples"]
    for name in subprocess.check_output(command, cwd=source_dir, text=True).splitlines():
        spaces = []
        for line in (source_dir / name).read_text().splitlines():
            if opened := re.fullmatch(r"namespace ([\w:]*) ?\{", line):
                spaces.append(opened[1] or name)
            elif line.startswith("}  // namespace"):
                spaces.pop()
            elif found := re.match(r"(?:class|struct) (?:\S+\) |\w+_API )?([\w:]+)[^;<]*\{", line):
                assert homes.setdefault("::".join([*spaces, found[1]]), name) == name, found[1]
    assert len(homes) > 100
