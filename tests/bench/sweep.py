"""Times each kernel on awkward shapes, beside the nearest one that it is tuned for.

./run sweep [KERNEL...] [LAYOUT_FILE...]

A layout has a row for each antenna: metres east and north.
"""

import cmath
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

CLIFF = 2
BYTES_PER_MS = 4140e6
INT8_OPERATIONS_PER_MS = 1979e9


class Shape(NamedTuple):
    id: str
    work: float | None  # None for pairs, which only the run can count


Comparisons = Iterator[tuple[Shape, Shape]]


def nearest(size: int, tuned: Iterable[int]) -> int:
    return min(tuned, key=lambda each: abs(math.log(each / size)))


def voltages(n_antennas: int, n_channels: int, n_samples: int) -> Shape:
    """The work is the floor, as few antennas are limited by memory alone."""
    n_times = n_channels * n_samples
    n_bytes = 4 * n_antennas * n_times
    n_operations = 16 * n_antennas * (n_antennas + 1) * n_times
    return Shape(
        f"correlate:ci8:{n_antennas}x{n_channels}x{n_samples}x2",
        max(n_bytes / BYTES_PER_MS, n_operations / INT8_OPERATIONS_PER_MS),
    )


def correlator() -> Comparisons:
    tuned = {28: (192, 8192), 64: (128, 4096), 128: (128, 4096), 256: (64, 4096)}
    tuned[512] = (32, 4096)
    counts = 2, 3, 7, 16, 17, 27, 33, 42, 63, 65, 97, 129, 197, 257, 350, 1023, 1024

    for count in counts:
        near = nearest(count, tuned)
        n_channels, n_samples = tuned[near]
        shape = voltages(count, n_channels * max(near // count, 1), n_samples)
        yield shape, voltages(near, n_channels, n_samples)
    for count in 28, 128, 512:
        n_channels, n_samples = tuned[count]
        for short in 1001, 256, 64:
            shape = voltages(count, n_channels * (n_samples // short), short)
            yield shape, voltages(count, n_channels, n_samples)


def image_pair(size: int, kind: tuple[str, str], window: int) -> Shape:
    return Shape(
        f"corrmap:{kind[0]}:{size}x{size}:{window}x{window}:{kind[1]}", size * size
    )


def signals(length: int, window: int) -> Shape:
    n_rows = 2**26 // length
    return Shape(f"corrmap:f32:{n_rows}x{length}:{window}:magnitude", n_rows * length)


def corrmap() -> Comparisons:
    for kind, tuned in (("cf32", "magnitude"), (5, 11, 31)), (("f32", "zncc"), (9, 31)):
        for window in 3, 7, 15, 63, 95, 127, 191, 255:
            near = nearest(window, tuned)
            yield image_pair(6001, kind, window), image_pair(8192, kind, near)
    for length, window in (1000003, 3), (1000003, 255), (1001, 63), (301, 15):
        yield signals(length, window), signals(2**20, 64)


def pairs() -> Comparisons:
    tuned = Shape("pairs:box/1e7/r/log:0.1:25:20", None)
    for case in "1e6/r/log:0.1:25:20", "3e6/r/log:0.01:2:20":
        yield Shape(f"pairs:haloes/{case}", None), tuned
    yield Shape("pairs:haloes/1e6/rp-pi/log:0.1:25:20/lin:0:40:40", None), tuned
    yield Shape("pairs:box/1e7/r/log:0.1:25:20/regions=125", None), tuned


def correlation(template: int, rows: int, columns: int, more: str = "") -> Shape:
    count = rows * columns
    batch = max(2**27 // count, 1)
    return Shape(
        f"fftcorr:f32:{template}x{template}:{rows}x{columns}:{batch}{more}",
        count * math.log2(count),
    )


def fft() -> Comparisons:
    templates = {1024: 64, 2048: 256, 4096: 512}
    for side in 720, 1000, 3000:
        near = nearest(side, templates)
        yield (
            correlation(side // 8, side, side),
            correlation(templates[near], near, near),
        )
    for size in (3840, 3750), (3838, 3710), (5760, 4092), (4092, 5760), (8192, 8192):
        yield correlation(384, *size), correlation(384, 5760, 4096)


def write_regular_layouts(folder: Path) -> list[Path]:
    """A filled hexagon, as HERA's core is, and three arms, as the VLA has."""
    turn = cmath.exp(1j * math.pi / 3)
    steps = range(-10, 11)
    layouts = {
        "hexagon": [a + b * turn for a in steps for b in steps if abs(a + b) <= 10],
        "arms": [n**1.716 * turn**arm for arm in (0, 2, 4) for n in range(1, 10)],
    }
    for name, places in layouts.items():
        (folder / name).write_text("".join(f"{z.real} {z.imag}\n" for z in places))
    return [folder / name for name in layouts]


def imaging(layouts: list[Path]) -> Comparisons:
    """Against as many antennas in the condensed array."""
    tuned = Shape("image:512:12:1125", 1125**2)
    for layout in layouts:
        count = len(layout.read_text().splitlines())
        yield Shape(f"image:{layout}:12:1125", 1), Shape(f"image:{count}:12:1125", 1)
    for size in 1000, 1024, 2001:
        yield Shape(f"image:512:12:{size}", size**2), tuned


def measure_rates(
    program: str, shapes: list[Shape]
) -> dict[Shape, tuple[float, float]]:
    """Each shape's milliseconds, and its work in one of them."""
    command = [program, *(shape.id for shape in shapes)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)

    counted = map(float, re.findall(r"(\S+) pairs", done.stderr))
    times = [float(line.split("\t")[1]) for line in done.stdout.splitlines()]
    return {
        shape: (time, (shape.work or next(counted)) / time)
        for shape, time in zip(shapes, times, strict=True)
    }


def main(scratch: Path, program: str, *arguments: str) -> None:
    layouts = [Path(each) for each in arguments if Path(each).is_file()]
    kernels: dict[str, Callable[[], Comparisons]] = {
        "correlator": correlator,
        "corrmap": corrmap,
        "pairs": pairs,
        "fft": fft,
        "imaging": lambda: imaging(layouts + write_regular_layouts(scratch)),
    }
    names = [each for each in arguments if Path(each) not in layouts]
    if unknown := set(names) - set(kernels):
        sys.exit(f"{unknown.pop()} is no file, nor one of {', '.join(kernels)}")

    print("id\tms\ttimes as slow, for its work, as")
    for name in names or kernels:
        comparisons = list(kernels[name]())
        shapes = list(dict.fromkeys(shape for each in comparisons for shape in each))
        rates = measure_rates(program, shapes)
        for shape, tuned in comparisons:
            factor = rates[tuned][1] / rates[shape][1]
            mark = "\tcliff" if factor > CLIFF else ""
            print(
                f"{shape.id}\t{rates[shape][0]:.3g}\t{factor:.2f}\t{tuned.id}{mark}",
                flush=True,
            )


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary), *sys.argv[1:])
