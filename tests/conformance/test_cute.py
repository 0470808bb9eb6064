"""pipelines/cute on real catalogues, against Corrfunc's counts and CUTE's mask."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from conftest import LAUNCH_TIMEOUT_S

SCRIPT = Path(__file__).resolve().parents[2] / "pipelines/cute"
SURVEY = {
    "data_filename": "data.dat",
    "random_filename": "randoms.dat",
    "input_format": 2,
    "omega_M": 0.315,
    "omega_L": 0.685,
    "w": -1,
}
# The table, the keys, and how many of CUTE's first bins make one of the table's.
# CUTE's linear bins start at 0 and those of the tables at 1.
SDSS_CASES = [
    ("sdss_r", {"corr_type": "monopole", "dim1_max": 101, "dim1_nbin": 101}, 2),
    ("sdss_theta_wide", {"corr_type": "angular", "dim1_max": 121, "dim1_nbin": 121}, 5),
    (
        "sdss_smu",
        {"corr_type": "3D_rm", "dim1_max": 101, "dim1_nbin": 101, "dim2_nbin": 10},
        5,
    ),
    (
        "sdss_rppi",
        {"corr_type": "3D_ps", "log_bin": 1, "dim1_min_logbin": 0.1, "dim1_max": 30}
        | {"dim1_nbin": 10, "dim2_max": 20, "dim2_nbin": 20},
        1,
    ),
    (
        "sdss_theta",
        {"corr_type": "angular", "log_bin": 1, "dim1_min_logbin": 0.01}
        | {"dim1_max": 10, "dim1_nbin": 20},
        1,
    ),
]


@pytest.fixture
def cute(tmp_path):
    """Runs a parameter file with these keys, and gives the output's columns."""

    def run(keys, *options):
        keys = keys | {"output_filename": "out.dat"}
        lines = (f"{key}= {value}\n" for key, value in keys.items())
        (tmp_path / "param.ini").write_text("".join(lines))
        subprocess.run(
            [SCRIPT, *options, "param.ini"],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            timeout=LAUNCH_TIMEOUT_S,
            check=True,
        )
        return np.loadtxt(tmp_path / "out.dat", unpack=True)

    return run


@pytest.mark.parametrize(
    ("name", "keys", "merged"), SDSS_CASES, ids=[case[0] for case in SDSS_CASES]
)
def test_survey_counts_equal_corrfunc(name, keys, merged, cute, data, tmp_path):
    galaxies = fits.getdata(data / "catalogs/sdss_dr7_test_data.fits")
    rows = np.column_stack([galaxies[column] for column in ("ra", "dec", "z")])
    np.savetxt(tmp_path / "data.dat", rows.astype(float))
    np.savetxt(tmp_path / "randoms.dat", rows[::20].astype(float))
    expected = np.loadtxt(data / f"catalogs/expected/{name}.txt")[:, -1]

    dd = cute(SURVEY | keys)[-4].reshape(keys["dim1_nbin"], -1)

    if "log_bin" not in keys:
        dd = dd[1:].reshape(-1, merged, dd.shape[1]).sum(axis=1)
    np.testing.assert_array_equal(dd.ravel(), expected / 2)


@pytest.mark.parametrize("use_tree", [0, 1])
def test_a_box_equals_corrfunc(use_tree, cute, data):
    n_points = 7660
    keys = {
        "data_filename": data / "catalogs/gadget_sim_100_256_wall.dat",
        "input_format": 0,
        "box_size": 100,
        "use_tree": use_tree,
    }
    lo, hi, pairs = np.loadtxt(
        data / "catalogs/expected/gadget_r_periodic_halfbox.txt"
    ).T
    pairs[0] -= n_points
    unclustered = n_points * (n_points - 1) * 4 * np.pi / 3 * (hi**3 - lo**3) / 100**3

    r, xi, error, dd = cute(keys, "--r-max", "49", "--n-bins", "49")

    np.testing.assert_array_equal(r, (lo + hi) / 2)
    np.testing.assert_array_equal(dd, pairs)
    np.testing.assert_allclose(1 + xi, pairs / unclustered, rtol=1e-12)
    np.testing.assert_allclose(error, (1 + xi) / np.sqrt(pairs), rtol=1e-6)


def test_unclustered_points_in_cutes_mask_have_no_correlation(
    cute, data, launch, tmp_path
):
    mask, table = data / "catalogs/cute_mask.dat", data / "catalogs/cute_dndz.dat"
    launch(
        f"randomcatalogsrc 'mask=\"{mask}\"' 'nz=\"{table}\"' count=10000 seed=7 "
        "! tablesink location=data.dat"
    )
    keys = {
        "random_filename": "none",
        "mask_filename": mask,
        "z_dist_filename": table,
        "np_rand_fact": 8,
        "corr_type": "monopole",
        "corr_estimator": "PH",
        "dim1_max": 150,
        "dim1_nbin": 5,
    }

    _, xi, error, _, _, _ = cute(SURVEY | keys)

    # Unlike Landy-Szalay, this estimator is first order in a wrong footprint or n(z).
    assert error[-1] < 0.01
    assert (abs(xi) < 4 * error).all()
