"""regridder against healpy's pixels and wcslib's slant projection."""

import healpy
import numpy as np
import pytest
from astropy.wcs import WCS

SIZE = 48
PIXEL_DEG = 0.4
NSIDE = 128
# Each map pixel is sampled at the centres of this many by this many parts.
PARTS = 32


def slant_projection(ra, dec, slant):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype = ["RA---SIN", "DEC--SIN"]
    wcs.wcs.crval = [ra, dec]
    wcs.wcs.crpix = [SIZE // 2 + 1] * 2
    wcs.wcs.cdelt = [-PIXEL_DEG, PIXEL_DEG]
    wcs.wcs.lonpole = 180
    wcs.wcs.set_pv([(2, 1, -slant[0]), (2, 2, -slant[1])])
    return wcs


@pytest.mark.parametrize(
    ("ra", "dec", "ordering"),
    [(135.0, 20.0, "ring"), (180.0, 42.0, "nested"), (2.0, 87.0, "ring")],
)
def test_map_is_the_image_averaged_over_healpy_pixels(
    launch, tmp_path, ra, dec, ordering
):
    launch(
        f"skysimsrc phase-centre={ra},{dec} array-radius-m=5 channels=1 samples=64 "
        f"! correlator ! gridder size={SIZE} pixel-arcsec={PIXEL_DEG * 3600} "
        "! imager ! tee name=i "
        "i. ! queue ! arraysink location=image.npy "
        "i. ! queue ! arraysink plane=slant location=slant.npy "
        f"i. ! queue ! regridder nside={NSIDE} ordering={ordering} max-slant=2 "
        "! tee name=m "
        "m. ! queue ! arraysink location=data.npy "
        "m. ! queue ! arraysink plane=number location=number.npy"
    )
    image, slant, data, number = (
        np.load(tmp_path / f"{name}.npy")
        for name in ("image", "slant", "data", "number")
    )
    image, data = image[0, 0], data[0, 0]
    wcs = slant_projection(ra, dec, slant)
    assert np.hypot(*slant) > 0.1

    nested = number if ordering == "nested" else healpy.ring2nest(NSIDE, number)
    parts = nested[:, None] * PARTS**2 + np.arange(PARTS**2)
    sky = healpy.pix2ang(NSIDE * PARTS, parts, nest=True, lonlat=True)
    x, y = np.rint(wcs.wcs_world2pix(*sky, 0)).astype(int)
    inside = (x >= 0) & (x < SIZE) & (y >= 0) & (y < SIZE)
    whole = inside.all(axis=1)
    expected = image[y[whole], x[whole]].mean(axis=1)

    assert np.abs(data[whole] - expected).max() < 0.01 * np.abs(image).max()
    assert np.isfinite(data[inside.any(axis=1)]).all()
    centres = wcs.wcs_pix2world(*np.indices((SIZE, SIZE)), 0)
    reached = healpy.ang2pix(NSIDE, *centres, nest=True, lonlat=True)
    assert np.isin(reached, nested).all()
