"""A slice through an HDF5 file of Parthenon or Stoa. Only stoa-plot needs this, and so h5py."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from stoa_perf.exits import Failure

AXES = "xyz"
OF_BLOCKS = ("level", "rank")


@dataclass
class Tile:
    """Where the slice crosses one block: its faces along both axes, and the values between."""

    faces: tuple[NDArray[np.float64], NDArray[np.float64]]
    values: NDArray[np.float64]


def listed(attributes: Any, name: str) -> list[Any]:
    """Parthenon stores a list of one as a scalar, and leaves an empty one out."""
    return list(np.atleast_1d(attributes.get(name, [])))


class Output:
    """An open file. Only the cells in a slice are read."""

    def __init__(self, file: Any) -> None:
        self.file = file
        self.info = file["Info"].attrs
        self.ndim = int(self.info["NumDims"])
        ghosts = int(self.info["NGhost"]) * int(self.info["IncludesGhost"])
        self.interior = [
            slice(ghosts, -ghosts) if ghosts and d < self.ndim else slice(None) for d in range(3)
        ]
        self.faces = [file["Locations"][AXES[d]][...][:, self.interior[d]] for d in range(3)]
        sizes = listed(self.info, "NumComponents")
        fields = zip(listed(self.info, "OutputDatasetNames"), sizes, strict=True)
        places = [(field, index) for field, size in fields for index in range(int(size))]
        self.components = dict(zip(listed(self.info, "ComponentNames"), places, strict=True))

    def resolve(self, color: str | None) -> str:
        """`pressure` will do for `prim_pressure`."""
        choices = [*self.components, *OF_BLOCKS]
        if color is None or color in choices:
            return color or choices[0]
        for name in choices:
            if name.partition("_")[2] == color:
                return str(name)
        raise Failure(f"there is no {color}; the choices are {', '.join(choices)}")

    def block_values(self, color: str) -> NDArray[Any]:
        if color == "level":
            return np.asarray(self.file["Levels"])
        shares = listed(self.info, "BlocksPerPE")
        return np.repeat(np.arange(len(shares)), shares)

    def cell_values(self, color: str, block: int, normal: int, layer: int) -> NDArray[np.float64]:
        field, index = self.components[color]
        data = self.file[field]
        component = np.unravel_index(index, data.shape[1:-3]) if data.ndim > 4 else ()
        where: list[slice | int] = [*self.interior]
        where[normal] = layer + (self.interior[normal].start or 0)
        return np.asarray(data[(block, *component, *reversed(where))], dtype=float)

    def tiles(self, color: str, normal: int, position: float | None) -> tuple[list[Tile], float]:
        """The slice, and where it is. On a face it shows the cells above, if there are any."""
        depth = self.faces[normal]
        low, high = float(depth.min()), float(depth.max())
        position = 0.5 * (low + high) if position is None else position
        if not low <= position <= high:
            raise Failure(f"{AXES[normal]} = {position:g} is outside {low:g} to {high:g}")
        nudge = 1e-3 * float(np.diff(depth).min())
        plane = min(position + nudge, high - nudge)
        across, up = (self.faces[d] for d in range(3) if d != normal)
        per_block = self.block_values(color) if color in OF_BLOCKS else None
        tiles = []
        for block in np.flatnonzero((depth[:, 0] <= plane) & (plane < depth[:, -1])):
            if per_block is None:
                layer = int(np.searchsorted(depth[block], plane, side="right")) - 1
                values = self.cell_values(color, int(block), normal, layer)
            else:
                values = np.full((up.shape[1] - 1, across.shape[1] - 1), float(per_block[block]))
            tiles.append(Tile((across[block], up[block]), values))
        return tiles, position


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Output]:
    path.open("rb").close()
    try:
        with h5py.File(path, "r") as file:
            yield Output(file)
    except (OSError, KeyError, ValueError) as cause:
        raise Failure(f"{path} is not a whole Parthenon output file: {cause}") from None
