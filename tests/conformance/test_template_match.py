"""pipelines/template-match, on projections that NumPy and SciPy plant in noise.

Nothing here comes from the plugin: the map turns in real space, and the CTF is
written as in Rohou and Grigorieff's account of CTFFIND4. To run it without pytest:

    ./run env python3 tests/conformance/test_template_match.py [FOLDER]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import constants, ndimage
from scipy.spatial.transform import Rotation

SCRIPT = Path(__file__).resolve().parents[2] / "pipelines" / "template-match"

SIDE = 44
RADII = (13, 15, 17)
SHAPE = (199, 251)  # Both are prime, so the search pads them.
PIXEL = 3.0
DEFOCUS, ASTIGMATISM, ASTIGMATISM_ANGLE = 9000.0, 1500.0, 35.0
VOLTS, CS, AMPLITUDE_CONTRAST = 200e3, 2.0e7, 0.1
STEP = 9
SIGMAS = 28  # What a perfect filter would make of each particle.

OPTIONS = (
    f"--pixel-angstrom {PIXEL} --map-pixel-angstrom {PIXEL} --size 64 "
    f"--defocus-angstrom {DEFOCUS} "
    f"--astigmatism-angstrom {ASTIGMATISM} --astigmatism-angle-deg {ASTIGMATISM_ANGLE} "
    f"--voltage-kv 200 --cs-mm 2 --amplitude-contrast {AMPLITUDE_CONTRAST} "
    f"--step-deg {STEP} --psi-step-deg {STEP} --false-positives 0.01"
)


def make_map(random):
    """Blobs in a ball, with no symmetry. The axes are z, y and x."""
    points = random.uniform(-1, 1, (90, 3))
    points = points[np.linalg.norm(points, axis=1) < 1] * RADII + SIDE // 2
    density = np.zeros((SIDE,) * 3)
    np.add.at(density, tuple(np.round(points).astype(int).T), 1)
    return ndimage.gaussian_filter(density, 0.9)


def turn_of(angles):
    """Its columns are the image's x and y, and the beam, in the map's frame."""
    return Rotation.from_euler("ZYZ", angles, degrees=True)


def project(density, angles):
    matrix = turn_of(angles).as_matrix()[::-1, ::-1]
    centre = np.full(3, SIDE // 2)
    turned = ndimage.affine_transform(density, matrix, centre - matrix @ centre)
    return turned.sum(axis=0)


def ctf(fy, fx):
    energy = constants.e * VOLTS
    momentum = np.sqrt(2 * constants.m_e * energy + (energy / constants.c) ** 2)
    wavelength = constants.h / momentum / constants.angstrom
    direction = np.arctan2(fy, fx) - np.radians(ASTIGMATISM_ANGLE)
    defocus = DEFOCUS + ASTIGMATISM / 2 * np.cos(2 * direction)
    squared = fx**2 + fy**2
    chi = np.pi * wavelength * squared * (defocus - wavelength**2 * squared * CS / 2)
    phase_contrast = np.sqrt(1 - AMPLITUDE_CONTRAST**2)
    return -phase_contrast * np.sin(chi) - AMPLITUDE_CONTRAST * np.cos(chi)


def plant(folder, seed=1, sigmas=SIGMAS):
    """Writes map.npy and micrograph.npy. Returns rows of x, y, rot, tilt and psi."""
    random = np.random.default_rng(seed)
    density = make_map(random)
    places = np.array([(x, y) for y in (40, 100, 160) for x in (40, 97, 154, 211)])
    places = places + random.uniform(-6, 6, places.shape)
    angles = Rotation.random(len(places), random).as_euler("ZYZ", degrees=True)

    fy, fx = np.meshgrid(*(np.fft.fftfreq(n) for n in SHAPE), indexing="ij")
    colour = 1 + 4 / (1 + (np.hypot(fy, fx) / 0.05) ** 2)
    spectrum = np.fft.fft2(random.normal(size=SHAPE)) * colour
    for (x, y), orientation in zip(places, angles, strict=True):
        shift = fx * (x - SIDE // 2) + fy * (y - SIDE // 2)
        particle = np.fft.fft2(project(density, orientation), SHAPE)
        particle *= ctf(fy / PIXEL, fx / PIXEL) * np.exp(-2j * np.pi * shift)
        spectrum += particle * sigmas / np.sqrt(np.mean(abs(particle / colour) ** 2))

    np.save(folder / "map.npy", density.astype("f4"))
    np.save(folder / "micrograph.npy", (np.fft.ifft2(spectrum).real + 50).astype("f4"))
    return np.hstack([places, angles])


def read_star(path):
    """The columns of a file with one loop, by their labels."""
    lines = [line.split() for line in path.read_text().splitlines() if line]
    labels = [words[0][1:] for words in lines if words[0].startswith("_")]
    rows = [words for words in lines if words[0][0] in "-0123456789"]
    columns = np.array(rows, float).reshape(-1, len(labels)).T
    return dict(zip(labels, columns, strict=True))


def search(folder, options=""):
    """Runs the script on what plant() wrote, and returns its table."""
    arguments = f"map.npy micrograph.npy -o peaks.star {OPTIONS} {options}"
    subprocess.run([SCRIPT, *arguments.split()], cwd=folder, check=True)
    return read_star(folder / "peaks.star")


def compare(planted, table):
    """Every peak must be a particle, and every particle a peak."""
    places = np.column_stack([table["rlnCoordinateX"], table["rlnCoordinateY"]])
    angles = np.column_stack([table[f"rlnAngle{a}"] for a in ("Rot", "Tilt", "Psi")])
    assert len(places) == len(planted)

    distances = np.linalg.norm(planted[:, None, :2] - places, axis=2)
    nearest = distances.argmin(axis=1)
    errors = turn_of(planted[:, 2:]).inv() * turn_of(angles[nearest])
    pixels, degrees = distances.min(axis=1).max(), np.degrees(errors.magnitude()).max()
    scores = table["rlnAutopickFigureOfMerit"]
    print(
        f"{len(places)} particles within {pixels:.2f} pixels and {degrees:.1f} degrees,"
        f" with scores from {scores.min():.1f} to {scores.max():.1f}"
    )
    assert pixels < 0.75
    assert degrees < STEP


def test_planted_projections_are_found_and_nothing_else(tmp_path):
    planted = plant(tmp_path)
    compare(planted, search(tmp_path))


def test_noise_alone_has_no_peak_and_a_sigma_of_1(tmp_path):
    plant(tmp_path, seed=2, sigmas=0)
    table = search(tmp_path, "--step-deg 30 --psi-step-deg 30 --maps mean,sigma")
    mean, sigma = (
        np.fromfile(tmp_path / f"peaks-{name}.mrc", "f4", offset=1024)
        for name in ("mean", "sigma")
    )

    assert len(table["rlnCoordinateX"]) == 0
    assert abs(np.sqrt(np.mean(mean**2 + sigma**2)) - 1) < 0.05


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        where = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        test_noise_alone_has_no_peak_and_a_sigma_of_1(where)
        test_planted_projections_are_found_and_nothing_else(where)
