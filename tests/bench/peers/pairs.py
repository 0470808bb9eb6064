"""paircount against Corrfunc, both in float64."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from Corrfunc.mocks import DDsmu_mocks, DDtheta_mocks
from Corrfunc.theory import DD
from race import THREADS, MismatchError, Numbers, Race, find_error

import xcorr

BOX = 420.0


def compare(ours: xcorr.Array, theirs: Numbers) -> str:
    """Corrfunc counts each pair in both orders."""
    counts = 2 * np.asarray(ours["npairs"]).ravel().astype(np.int64)
    # Its formulas on the sky round another way, which can move a pair on an edge.
    n_moved = int(abs(counts - theirs["npairs"].astype(np.int64)).sum()) // 2
    if n_moved > 1e-8 * counts.sum():
        raise MismatchError(f"the counts differ by {n_moved} pairs")
    if theirs["weightavg"].any():
        sums = theirs["weightavg"] * theirs["npairs"]
        find_error(2 * np.asarray(ours["wsum"]).ravel(), sums, most=1e-7)
    return f"{n_moved} of {counts.sum() / 2:.1e} pairs differ"


def make_race(
    settings: str,
    edges: Numbers,
    columns: dict[str, Numbers],
    count: Callable[..., Numbers],
    axes: tuple[str, ...],
) -> Race:
    """Corrfunc also runs with finer cells on the `axes`, which can be faster."""
    line = f"paircount {settings} bins={','.join(map(str, edges))}"
    finer = {f"{axis}_refine_factor": 3 for axis in axes}
    return Race(
        lambda: xcorr.run(line, xcorr.catalog(**columns), device="cpu"),
        {"Corrfunc": count, "Corrfunc, finer cells": partial(count, **finer)},
        compare,
    )


def draw_sky(n_points: int) -> dict[str, Numbers]:
    """An even patch of 60 by 30 degrees."""
    random = np.random.default_rng(1)
    return {
        "ra": random.uniform(120, 180, n_points),
        "dec": np.degrees(np.arcsin(random.uniform(0, 0.5, n_points))),
    }


@contextmanager
def race_in_box(n_points: int, edges: Numbers) -> Iterator[Race]:
    x, y, z = np.random.default_rng(1).uniform(0, BOX, (3, n_points))
    count = partial(DD, 1, THREADS, edges, x, y, z, periodic=True, boxsize=BOX)
    columns = {"x": x, "y": y, "z": z}
    yield make_race(f"box={BOX}", edges, columns, count, ("xbin", "ybin", "zbin"))


@contextmanager
def race_in_survey(n_points: int, edges: Numbers, n_mu: int) -> Iterator[Race]:
    random = np.random.default_rng(2)
    columns = draw_sky(n_points)
    columns["distance"] = np.cbrt(random.uniform(1000**3, 1600**3, n_points))
    columns["w"] = random.uniform(0.5, 1.5, n_points)
    count = partial(
        DDsmu_mocks,
        autocorr=1,
        cosmology=1,
        nthreads=THREADS,
        mu_max=1.0,
        nmu_bins=n_mu,
        binfile=edges,
        RA1=columns["ra"],
        DEC1=columns["dec"],
        CZ1=columns["distance"],
        is_comoving_dist=True,
        weights1=columns["w"],
        weight_type="pair_product",
    )
    settings = f"mode=s-mu bins2=lin:0:1:{n_mu}"
    yield make_race(settings, edges, columns, count, ("xbin", "ybin", "zbin"))


@contextmanager
def race_on_sky(n_points: int, edges: Numbers) -> Iterator[Race]:
    columns = draw_sky(n_points)
    count = partial(DDtheta_mocks, 1, THREADS, edges, columns["ra"], columns["dec"])
    yield make_race("mode=theta", edges, columns, count, ("ra", "dec"))


RACES = {
    "pairs-box": partial(race_in_box, 700_000, np.geomspace(0.1, 25, 21)),
    "pairs-smu": partial(race_in_survey, 150_000, np.linspace(1, 151, 31), 100),
    "pairs-theta": partial(race_on_sky, 300_000, np.geomspace(0.01, 2, 21)),
}
