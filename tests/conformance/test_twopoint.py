"""twopoint on pycorr's test catalogues, against Corrfunc's counts and NumPy."""

import re

import h5py
import numpy as np
import pytest
from numpy.polynomial import legendre
from scipy.spatial.distance import cdist

ESTIMATORS = {
    "landy-szalay": lambda dd, dr, rr: (dd - 2 * dr + rr) / rr,
    "natural": lambda dd, dr, rr: dd / rr - 1,
    "davis-peebles": lambda dd, dr, rr: dd / dr - 1,
    "hamilton": lambda dd, dr, rr: dd * rr / dr**2 - 1,
    "hewett": lambda dd, dr, rr: (dd - dr) / rr,
}
BINS = {
    "r": "mode=r bins=lin:1:41:20",
    "smu": "mode=s-mu bins=lin:1:41:10 bins2=lin:0:1:10",
}


def sources(data):
    folder = data / "catalogs"
    return (
        f"catalogsrc location={folder}/pycorr_data_1.txt columns=x,y,z,-,-,w ! t.data "
        f"catalogsrc location={folder}/pycorr_randoms_1.txt columns=x,y,z,w ! t.randoms"
    )


def normalised_counts(data, mode):
    """DD, DR and RR of Corrfunc, whose auto counts hold each pair twice."""
    for name in ("DD", "DR", "RR"):
        path = data / "catalogs" / "expected" / f"pycorr_{mode}_{name}.txt"
        sums = np.array(
            re.findall(r"sum w = ([\d.]+), sum w\^2 = (\d+\.\d+)", path.read_text()),
            dtype=float,
        )
        norm = sums[:, 0].prod() if name == "DR" else sums[0, 0] ** 2 - sums[0, 1]
        yield np.loadtxt(path)[:, -1] / norm


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("mode", BINS)
def test_xi_follows_from_corrfuncs_counts(data, launch, tmp_path, mode, estimator):
    launch(
        f"twopoint name=t {BINS[mode]} estimator={estimator} "
        f"! tablesink location=xi.txt {sources(data)}"
    )
    xi = np.loadtxt(tmp_path / "xi.txt")[:, 2 if mode == "r" else 4]
    expected = ESTIMATORS[estimator](*normalised_counts(data, mode))
    np.testing.assert_allclose(xi, expected, rtol=0, atol=1e-10)


def test_multipoles_integrate_the_legendre_polynomials(data, launch, tmp_path):
    launch(
        f"twopoint name=t {BINS['smu']} max-ell=8 "
        f"! tablesink table=multipoles location=xi.txt {sources(data)}"
    )
    xi = ESTIMATORS["landy-szalay"](*normalised_counts(data, "smu")).reshape(10, 10)
    table = np.loadtxt(tmp_path / "xi.txt")
    for ell in range(0, 9, 2):
        integrals = np.diff(legendre.Legendre.basis(ell).integ()(np.linspace(0, 1, 11)))
        expected = (2 * ell + 1) * xi @ integrals
        np.testing.assert_allclose(table[:, 2 + ell], expected, rtol=0, atol=1e-9)


def shares(first, second, edges, left_out, alpha):
    """Weighs every ordered pair of rows of x, y, z, w and region."""
    ends = (first[:, 4, None] == left_out).astype(int) + (second[:, 4] == left_out)
    weights = np.outer(first[:, 3], second[:, 3]) * np.array([1, 1 - alpha, 0])[ends]
    if first is second:
        np.fill_diagonal(weights, 0)
    distances = cdist(first[:, :3], second[:, :3])
    return np.histogram(distances, edges, weights=weights)[0] / weights.sum()


@pytest.mark.parametrize(
    ("setting", "alpha"), [("", 8 / (2 + 7 * np.sqrt(2))), ("jackknife-alpha=1", 1)]
)
def test_the_jackknife_equals_numpys(data, launch, tmp_path, setting, alpha):
    folder = data / "catalogs"
    points = np.loadtxt(folder / "pycorr_data_1.txt")[:600, [0, 1, 2, 5]]
    randoms = np.loadtxt(folder / "pycorr_randoms_1.txt")[:900]
    middle = np.median(randoms[:, :3], axis=0)
    d, r = (np.c_[p, (p[:, :3] > middle) @ [1, 2, 4]] for p in (points, randoms))
    np.savetxt(tmp_path / "d.txt", d, header="x y z w region")
    np.savetxt(tmp_path / "r.txt", r, header="x y z w region")
    launch(
        f"twopoint name=t bins=lin:1:41:10 {setting} ! tee name=both "
        "both. ! tablesink location=xi.h5 "
        "both. ! tablesink table=xi_cov location=cov.txt "
        "catalogsrc location=d.txt ! t.data catalogsrc location=r.txt ! t.randoms"
    )

    edges = np.linspace(1, 41, 11)
    realisations = [
        ESTIMATORS["landy-szalay"](
            *(shares(*pair, edges, k, alpha) for pair in ((d, d), (d, r), (r, r)))
        )
        for k in range(8)
    ]
    expected = 7 * np.cov(realisations, rowvar=False, ddof=0)
    close = {"rtol": 1e-7, "atol": 1e-13}
    np.testing.assert_allclose(np.loadtxt(tmp_path / "cov.txt"), expected, **close)
    with h5py.File(tmp_path / "xi.h5") as file:
        np.testing.assert_allclose(file["xi_jackknife"], realisations, **close)
        np.testing.assert_allclose(file["xi_err"], np.sqrt(np.diag(expected)), **close)
