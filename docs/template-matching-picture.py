"""Makes template-matching.png from a simulation. It needs NumPy, SciPy and Pillow."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
CHECK = HERE.parent / "tests" / "conformance" / "test_template_match.py"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, CHECK, name], check=True)
        micrograph = np.load(Path(name) / "micrograph.npy")
        shades = 128 + 42 * (micrograph - micrograph.mean()) / micrograph.std()
        rows, columns = micrograph.shape

        both = Image.new("RGB", (2 * columns + 6, rows), "white")
        both.paste(Image.fromarray(shades.clip(0, 255).astype(np.uint8)), (0, 0))
        both.paste(Image.open(Path(name) / "peaks.png"), (columns + 6, 0))
        both.save(HERE / "template-matching.png", optimize=True)


if __name__ == "__main__":
    main()
