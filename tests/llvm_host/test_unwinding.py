"""An exception must be able to pass through each function of ours."""

import re


def test_no_empty_function_hides_one_of_ours_from_the_unwinder(llvm_tool, build_dir):
    library = build_dir / "lib/libwavejit.so"
    ranges = re.findall(
        r"FDE .* pc=(\w+)\.\.\.(\w+)", llvm_tool("llvm-objdump", "--dwarf=frames", library)
    )
    assert len(ranges) > 1000
    empty = {int(start, 16) for start, end in ranges if start == end}
    symbols = re.findall(r"^(\w+) [tTwW] (.*wavejit.*)", llvm_tool("llvm-nm", "-U", library), re.M)
    assert [name for address, name in symbols if int(address, 16) in empty] == []
