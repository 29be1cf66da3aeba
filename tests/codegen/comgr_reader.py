"""AMD's own reader of code object metadata."""

import ctypes
from pathlib import Path

EXECUTABLE = 0x8
# Where scripts/setup puts it, beside the portable toolchain.
FETCHED = Path(__file__).resolve().parents[2] / ".deps/comgr/lib/libamd_comgr.so.2"


def read_kernels(hsaco, fields):
    library = ctypes.CDLL(FETCHED if FETCHED.exists() else FETCHED.name)

    def call(name, *arguments, result=ctypes.c_uint64):
        value = result()
        assert getattr(library, f"amd_comgr_{name}")(*arguments, ctypes.byref(value)) == 0, name
        return value

    def text(node):
        size = ctypes.c_size_t()
        library.amd_comgr_get_metadata_string(node, ctypes.byref(size), None)
        buffer = ctypes.create_string_buffer(size.value)
        library.amd_comgr_get_metadata_string(node, ctypes.byref(size), buffer)
        return buffer.value.decode()

    data = call("create_data", EXECUTABLE)
    assert library.amd_comgr_set_data(data, ctypes.c_size_t(len(hsaco)), hsaco) == 0
    kernels = call("metadata_lookup", call("get_data_metadata", data), b"amdhsa.kernels")
    return [
        {field: text(call("metadata_lookup", kernel, f".{field}".encode())) for field in fields}
        for index in range(call("get_metadata_list_size", kernels).value)
        for kernel in [call("index_list_metadata", kernels, ctypes.c_size_t(index))]
    ]
