"""What the CPU device says of the GPU that it stands in for."""

from __future__ import annotations

from dataclasses import dataclass

# The usual product of each kind: compute units as HIP counts them, and GiB of memory.
_PRODUCTS = {
    "gfx908": ("AMD Instinct MI100", 120, 32),
    "gfx90a": ("AMD Instinct MI210", 104, 64),
    "gfx942": ("AMD Instinct MI300X", 304, 192),
    "gfx950": ("AMD Instinct MI355X", 256, 288),
    "gfx1100": ("AMD Radeon RX 7900 XTX", 48, 24),
    "gfx1201": ("AMD Radeon RX 9070 XT", 32, 16),
}
_LDS_KIB = {"gfx950": 160}


def wave_size(arch: str) -> int:
    return 64 if arch.startswith("gfx9") else 32


@dataclass(frozen=True)
class Gpu:
    arch: str
    ordinal: int  # Triton keeps kernels by ordinal, so each architecture of a process has its own

    def for_triton(self) -> dict[str, int | str]:
        return {
            "arch": self.arch,
            "warpSize": wave_size(self.arch),
            "max_shared_mem": _LDS_KIB.get(self.arch, 64) << 10,
            "max_num_regs": 65536,
            "multiprocessor_count": self._product()[1],
            "max_threads_per_sm": 2048,
            "cooperativeLaunch": 1,
            "sm_clock_rate": 2_100_000,
            "mem_clock_rate": 1_300_000,
            "mem_bus_width": 8192,
        }

    def for_torch(self) -> dict[str, int | str]:
        name, units, memory = self._product()
        figures = self.for_triton()
        lds = figures["max_shared_mem"]
        return {
            "name": name,
            "gcnArchName": self.arch,
            "major": int(self.arch[3:-2]),
            "minor": int(self.arch[-2], 16),
            "total_memory": memory << 30,
            "multi_processor_count": units,
            "warp_size": figures["warpSize"],
            "max_threads_per_block": 1024,
            "max_threads_per_multi_processor": figures["max_threads_per_sm"],
            "regs_per_multiprocessor": figures["max_num_regs"],
            "shared_memory_per_block": lds,
            "shared_memory_per_block_optin": lds,
            "shared_memory_per_multiprocessor": lds,
            "L2_cache_size": 4 << 20,
            "clock_rate": figures["sm_clock_rate"],
            "memory_clock_rate": figures["mem_clock_rate"],
            "memory_bus_width": figures["mem_bus_width"],
            "is_integrated": 0,
            "is_multi_gpu_board": 0,
        }

    def _product(self) -> tuple[str, int, int]:
        return _PRODUCTS.get(self.arch, (f"AMD GPU {self.arch}", 32, 16))
