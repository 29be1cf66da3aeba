#!/usr/bin/env python3
"""Times ranks that share a compile, beside independent ones, and a remote hit beside stock LLVM.

It starts a redis-server of its own, on the loopback address.
"""

import argparse
import json
import os
import resource
import socket
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COUNTERS = {
    "round trips": "total_writes_processed",
    "commands": "total_commands_processed",
    "bytes sent": "total_net_input_bytes",
    "bytes received": "total_net_output_bytes",
}


@dataclass
class Server:
    port: int

    def ask(self, *words: str) -> str:
        command = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *words]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    def info(self, section: str) -> dict[str, str]:
        lines = self.ask("INFO", section).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def cpu_s(self) -> float:
        usage = self.info("cpu")
        return float(usage["used_cpu_sys"]) + float(usage["used_cpu_user"])

    def traffic(self) -> dict[str, float]:
        """What clients have cost since the last call."""
        stats = self.info("stats")
        self.ask("CONFIG", "RESETSTAT")
        return {name: float(stats[field]) for name, field in COUNTERS.items()}


@contextmanager
def own_server(folder: Path) -> Iterator[Server]:
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                while Server(port).ask("PING") != "PONG":
                    if process.poll() is not None:
                        raise SystemExit("redis-server did not start")
                    time.sleep(0.01)
                yield Server(port)
            finally:
                process.kill()


@dataclass
class Outcome:
    wall_s: float
    cpu_s: float
    call_s: float  # the slowest rank's time within the library
    statuses: set[str]
    compiles: Counter[str]  # how many ranks compiled each kernel
    outputs: set[bytes]


@dataclass
class Ranks:
    tool: Path
    module: Path
    arch: str
    scratch: Path

    def run(self, count: int, server: Server | None = None, one_disk: bool = False) -> Outcome:
        """Starts the ranks at once, each with an empty disk cache."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        variables = {k: v for k, v in os.environ.items() if not k.startswith("WAVEJIT_")}
        if server:
            variables["WAVEJIT_REMOTE_CACHE"] = f"redis://127.0.0.1:{server.port}"
            variables["WAVEJIT_REMOTE_SECRET"] = "benchmark"
        command = [str(self.tool), "compile", str(self.module), "--arch", self.arch, "--json"]
        command += ["--interleave", "0", "--spills", "allow"]
        cpu, start = children_cpu_s(), time.perf_counter()
        processes = [
            subprocess.Popen(
                [*command, "-o", f"{i}.hsaco", "--cache-dir", "disk" if one_disk else f"disk{i}"],
                cwd=folder,
                env=variables,
                stdout=subprocess.PIPE,
            )
            for i in range(count)
        ]
        texts = [process.communicate()[0] for process in processes]
        wall_s, cpu_s = time.perf_counter() - start, children_cpu_s() - cpu
        if any(process.returncode for process in processes):
            raise SystemExit("a rank failed")
        reports = [json.loads(text) for text in texts]
        kernels = [kernel for report in reports for kernel in report["kernels"]]
        return Outcome(
            wall_s,
            cpu_s,
            max(report["timings_ms"]["total"] for report in reports) / 1000,
            {report["cache"] for report in reports},
            Counter(kernel["name"] for kernel in kernels if not kernel["cached"]),
            {path.read_bytes() for path in folder.glob("*.hsaco")},
        )

    def stock_s(self) -> float:
        script = ROOT / "bench/reference.sh"
        start = time.perf_counter()
        subprocess.run([script, self.module, self.arch, self.scratch / "stock"], check=True)
        return time.perf_counter() - start


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def show_traffic(server: Server, ranks: int) -> None:
    parts = [f"{amount / ranks:,.0f} {name}" for name, amount in server.traffic().items()]
    print("  for each rank: " + ", ".join(parts))


def compare(ranks: Ranks, server: Server, count: int) -> None:
    alone = ranks.run(count)
    print(f"{count} independent ranks: {alone.wall_s:.2f} s, {alone.cpu_s:.2f} s of CPU")
    for name, shared in (("one disk", None), ("a server", server)):
        server.traffic()
        outcome = ranks.run(count, shared, one_disk=shared is None)
        if len(outcome.outputs | alone.outputs) != 1:
            raise SystemExit("the ranks got different bytes")
        print(
            f"{count} ranks on {name}: {outcome.wall_s:.2f} s, {outcome.cpu_s:.2f} s of CPU "
            f"({outcome.cpu_s / alone.cpu_s:.3f} of independent), "
            f"{outcome.compiles.total()} compiles of {len(alone.compiles)} kernels"
        )
    show_traffic(server, count)
    sizes = [int(server.ask("STRLEN", key)) for key in server.ask("KEYS", "*").split()]
    print(
        f"  on the server: {len(sizes)} entries, {sum(sizes):,} bytes; the largest has "
        f"{max(sizes):,}, for a code object of {len(next(iter(alone.outputs))):,}"
    )

    server.traffic()
    hits = [ranks.run(1, server) for _ in range(21)]
    if any(hit.statuses != {"remote"} for hit in hits):
        raise SystemExit("expected remote hits")
    stock_s = statistics.median(ranks.stock_s() for _ in range(3))
    call_s = statistics.median(hit.call_s for hit in hits)
    wall_s = statistics.median(hit.wall_s for hit in hits)
    print(
        f"stock pipeline: {stock_s:.2f} s\n"
        f"remote hit: {call_s * 1000:.1f} ms in the call ({stock_s / call_s:.0f}x faster), "
        f"{wall_s * 1000:.1f} ms for the whole process ({stock_s / wall_s:.0f}x faster)"
    )
    show_traffic(server, len(hits))
    print(f"server: {server_us_per_trip(server):.0f} microseconds of CPU for each round trip")


def server_us_per_trip(server: Server) -> float:
    """From 1,000 clients, with two commands a trip and values of 2 KB, as ranks ask for units."""
    trips = 50_000
    command = ["redis-benchmark", "-h", "127.0.0.1", "-p", str(server.port), "-t", "set,get"]
    command += ["-c", "1000", "-P", "2", "-d", "2000", "-n", str(trips)]
    before = server.cpu_s()
    subprocess.run(command, capture_output=True, check=True)
    return (server.cpu_s() - before) / trips * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    many_kernels = ROOT / "tests/data/corpus/clang/many_kernels.gfx942.bc"
    parser.add_argument("module", nargs="?", type=Path, default=many_kernels)
    parser.add_argument("--arch", default="gfx942")
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--tool", type=Path, default=ROOT / "build/bin/wavejit")
    options = parser.parse_args()
    if not options.tool.exists():
        parser.error(f"{options.tool} is not built: run scripts/demo")
    with tempfile.TemporaryDirectory() as scratch, own_server(Path(scratch)) as server:
        ranks = Ranks(options.tool.resolve(), options.module.resolve(), options.arch, Path(scratch))
        compare(ranks, server, options.ranks)


if __name__ == "__main__":
    main()
