"""randomcatalogsrc against healpy, astropy and SciPy, and on CUTE's own files."""

import healpy
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from scipy import stats
from scipy.interpolate import CubicSpline

LEAST_P = 1e-4
FRAMES = {"C": "icrs", "G": "galactic", "E": "barycentricmeanecliptic"}


@pytest.fixture
def randoms(launch, tmp_path):
    """Runs the element with some settings, and gives its columns."""

    def run(settings: str) -> np.ndarray:
        launch(f"randomcatalogsrc {settings} ! tablesink location=randoms.txt")
        return np.loadtxt(tmp_path / "randoms.txt", unpack=True)

    return run


def assert_drawn_from(cells, weights, strays=0):
    counts = np.bincount(cells, minlength=len(weights))
    inside = weights > 0
    assert counts[~inside].sum() <= strays
    expected = weights[inside] * counts[inside].sum() / weights[inside].sum()
    assert stats.chisquare(counts[inside], expected).pvalue > LEAST_P


@pytest.mark.parametrize("coord", FRAMES)
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("nest", [False, True])
def test_points_fill_healpy_maps(randoms, tmp_path, nest, partial, coord):
    values = np.random.default_rng(1).choice([0, 0.25, 1, healpy.UNSEEN], 12 * 16**2)
    name = "Mask [é].FITS" + (".gz" if nest else "")
    healpy.write_map(
        tmp_path / name, values, nest=nest, partial=partial, coord=coord, dtype="f4"
    )

    ra, dec = randoms(f"'mask=\"{name}\"' count=150000")

    at = SkyCoord(ra, dec, unit="deg").transform_to(FRAMES[coord]).spherical
    # Four cells to a pixel show that it is even inside.
    cells = healpy.ang2pix(32, at.lon.deg, at.lat.deg, nest=nest, lonlat=True)
    order = "NESTED" if nest else "RING"
    weights = healpy.ud_grade(values.clip(0), 32, order_in=order)
    # astropy ties galactic axes to FK5 and ERFA to ICRS, some 0.02 arcsec apart.
    assert_drawn_from(cells, weights, strays=3 if coord == "G" else 0)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f8"])
def test_a_named_column_of_any_type(randoms, tmp_path, dtype):
    values = np.random.default_rng(2).integers(0, 2, 12 * 16**2)
    maps = np.array([1 - values, values], dtype)
    healpy.write_map(
        tmp_path / "m.fits", maps, column_names=["A", "B"], dtype=maps.dtype
    )

    for setting, weights in [("", 1 - values), ("mask-column=b", values)]:
        ra, dec = randoms(f"mask=m.fits {setting} count=30000")
        assert_drawn_from(healpy.ang2pix(16, ra, dec, lonlat=True), weights)


def test_cutes_mask_and_redshifts(randoms, data):
    mask, table = data / "catalogs/cute_mask.dat", data / "catalogs/cute_dndz.dat"
    z0, z1, cth0, cth1, phi0, phi1 = np.loadtxt(mask)
    area = CubicSpline(*np.loadtxt(table).T, bc_type="natural").antiderivative()

    ra, dec, z = randoms(f"'mask=\"{mask}\"' 'nz=\"{table}\"' count=500000")

    for fractions in [
        (np.radians(ra) - phi0) / (phi1 - phi0),
        (np.sin(np.radians(dec)) - cth0) / (cth1 - cth0),
        (area(z) - area(z0)) / (area(z1) - area(z0)),
    ]:
        assert fractions.min() >= 0
        assert fractions.max() < 1
        assert stats.kstest(fractions, "uniform").pvalue > LEAST_P


def test_randoms_for_sdss_galaxies(randoms, data, tmp_path):
    path = data / "catalogs/sdss_dr7_test_data.fits"
    galaxies = fits.getdata(path)
    kept = galaxies["z"][galaxies["dec"] > 10]
    values = np.zeros(12 * 64**2)
    values[healpy.ang2pix(64, galaxies["ra"], galaxies["dec"], lonlat=True)] = 1
    healpy.write_map(tmp_path / "m.fits", values, dtype="f4")

    ra, dec, z = randoms(f"mask=m.fits 'data=\"{path}\"' data-where=dec>10 factor=30")

    assert len(z) == 30 * len(kept)
    assert_drawn_from(healpy.ang2pix(64, ra, dec, lonlat=True), values)
    distinct, counts = np.unique(kept, return_counts=True)
    assert np.isin(z, distinct).all()
    assert_drawn_from(np.searchsorted(distinct, z), counts)
