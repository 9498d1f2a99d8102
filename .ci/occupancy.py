"""occupancy.py GPU REPORT SHAPES: prints how many warps or wavefronts share a multiprocessor.

REPORT is what the compiler printed, and SHAPES what tests/backend/launch-shapes did. Exits 1 if one
of those kernels spills, or if too few are resident.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Gpu:
    """A multiprocessor or compute unit: four schedulers, each with 512 registers a lane."""

    lanes: int
    most_warps: int
    shared_bytes: int
    shared_grain: int
    shared_reserved: int  # by the driver, for each team
    least_warps: int


GPUS = {
    "sm_80": Gpu(32, 64, 164 * 1024, 128, 1024, 16),
    "sm_90": Gpu(32, 64, 228 * 1024, 128, 1024, 16),
    "gfx90a": Gpu(64, 32, 64 * 1024, 512, 0, 12),
}
# For each compiler: what starts a kernel's report, then its registers, shared memory and spills.
PTXAS = (
    "Compiling entry function '",
    r"Used (\d+) registers",
    r"(\d+) bytes smem",
    r"(\d+) bytes (?:stack frame|spill)",
)
CLANG = (
    "Function Name: ",
    r"\b[VA]GPRs: (\d+)",
    r"LDS Size \[bytes/block\]: (\d+)",
    r"(?:ScratchSize \[bytes/lane\]|GPRs Spill): (\d+)",
)


def round_up(value: int, grain: int) -> int:
    return -(-value // grain) * grain


def resident_warps(gpu: Gpu, registers: int, threads: int, shared: int) -> int:
    warps = threads // gpu.lanes
    by_registers = min(4 * (512 // round_up(registers, 8)), gpu.most_warps) // warps
    by_shared = gpu.shared_bytes // round_up(shared + gpu.shared_reserved, gpu.shared_grain)
    return warps * min(by_registers, by_shared)


def main(name: str, report: str, shapes: str) -> int:
    start, *patterns = PTXAS if name.startswith("sm_") else CLANG
    sections = {re.split(r"\W", s)[0]: s for s in Path(report).read_text().split(start)[1:]}
    gpu, failed = GPUS[name], False
    for side, kernel, threads, dynamic in map(str.split, Path(shapes).read_text().splitlines()):
        section = sections[f"stoa_{kernel}"]
        registers, static, spills = (sum(map(int, re.findall(p, section))) for p in patterns)
        shared = static + int(dynamic)
        warps = resident_warps(gpu, registers, int(threads), shared)
        good = warps >= gpu.least_warps and spills == 0
        failed |= not good
        print(
            f"{name:7}{side:>2}^3 {kernel:15}{registers:4} registers,{shared:6} B shared,"
            f"{threads:>4} threads,{spills:3} spilled,{warps:3} resident"
            + ("" if good else f"  FAILED: wanted {gpu.least_warps}, and no spills")
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
