"""Makes corrmap.png from a simulated radar pair. It needs NumPy and Pillow."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).resolve().parent
SHAPE = (240, 360)


def speckle(random: np.random.Generator) -> NDArray[np.complex128]:
    return np.asarray(random.normal(size=SHAPE) + 1j * random.normal(size=SHAPE))


def simulate(folder: Path) -> None:
    """A hill's fringes, a lake, three reflectors and a corner without data."""
    random = np.random.default_rng(1)
    row, column = np.indices(SHAPE)
    hill = 16 * np.exp(-((row - 100) ** 2 + (column - 120) ** 2) / 90**2)
    lake = np.hypot((row - 160) / 45, (column - 270) / 65) < 1 + 0.2 * np.sin(
        column / 12
    )
    coherence = np.where(lake, 0.0, 0.8)

    first = speckle(random)
    second = coherence * first + np.sqrt(1 - coherence**2) * speckle(random)
    for place in (150, 250), (165, 280), (175, 255):
        first[place] = second[place] = 1e4
    second[row + (SHAPE[1] - column) < 70] = np.nan
    np.save(folder / "a.npy", first.astype(np.complex64))
    np.save(folder / "b.npy", (second * np.exp(-1j * hill)).astype(np.complex64))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder)
        options = "a.npy b.npy --window 7x7 --no-data nan --phase-picture phase.png"
        script = HERE.parent.parent / "pipelines" / "coherence"
        subprocess.run([str(script), *options.split()], cwd=folder, check=True)

        both = Image.new("RGBA", (2 * SHAPE[1] + 8, SHAPE[0]))
        both.paste(Image.open(folder / "coherence.png"), (0, 0))
        both.paste(Image.open(folder / "phase.png"), (SHAPE[1] + 8, 0))
        both.save(HERE / "corrmap.png", optimize=True)


if __name__ == "__main__":
    main()
