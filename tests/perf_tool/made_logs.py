"""Logs in Parthenon's form, with set times."""

import math

RULE = "-" * 20


def job_log(
    step=1.0,
    rebuild=0.01,  # in each cycle that changes the mesh
    gather=0.001,  # in each cycle
    slow=None,  # more seconds of step, by cycle
    *,
    cycles=40,
    start=0,
    every=1,
    rebuild_every=8,
    adaptive=True,
    root=(4, 4, 4),
    side=16,
    dt=1e-3,
    package="burgers",
    timeouts=None,
):
    blocks = math.prod(root)
    mesh = [
        "Root grid = {} x {} x {} MeshBlocks".format(*root),
        f"Total number of MeshBlocks = {blocks}",
        f"  Physical level = 0 (logical level = 2): {blocks} MeshBlocks, cost = {blocks}",
        RULE,
    ]
    lines = ["# Variables in use:", f"U   Cell,Provides,FillGhost,WithFluxes,{package}_package"]
    lines += ["Setup complete, executing driver...", ""]
    zones, stepping, amr, total = 0, 5.0, 0.0, 0.0
    for cycle in range(start, cycles + 1):
        changed = adaptive and cycle > start and cycle % rebuild_every == 0
        if cycle > start:
            took = step + (slow or {}).get(cycle, 0), adaptive * (gather + rebuild * changed)
            zones, total = zones + blocks * side**3, total + sum(took)
            stepping, amr = stepping + took[0], amr + took[1]
        if cycle % every:
            continue
        rates = f" zone-cycles/wsec={zones / (stepping + amr):.2e} wsec_AMR={amr:.2e}"
        lines.append(
            f"cycle={cycle} time={cycle * dt:.16e} dt={dt:.16e} zone-cycles/wsec_step="
            f"{zones / stepping:.2e} wsec_total={total:.2e} wsec_step={stepping:.2e}"
            + rates
            * adaptive
        )
        zones, stepping, amr = 0, 0.0, 0.0
        if changed and every == 1:
            lines += [f"{RULE} New Mesh structure after (de)refinement {RULE}", *mesh]
        elif cycle == start:
            lines += [f"{RULE} Current Mesh structure {RULE}", *mesh]
    lines += ["", "Driver completed.", f"tlim=4.00e-01 nlim={cycles}"]
    if adaptive:
        lines.append(f"Number of MeshBlocks = {blocks}; 70  created, 70 destroyed during this run.")
    if timeouts is not None:
        lines.append(f"MPICH Slingshot Network Summary: {timeouts} network timeouts")
    return "\n".join(lines) + "\n"
