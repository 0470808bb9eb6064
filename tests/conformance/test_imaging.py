"""Images of real files, and skymapsink's files as astropy and healpy read them."""

import re
import subprocess
from pathlib import Path

import healpy
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS

REALTIME = Path(__file__).parents[2] / "pipelines" / "realtime"
# 12 degrees from the centre, which is 30 degrees from the zenith.
SOURCE = SkyCoord(150, 19, unit="deg")
SNAPSHOT = (
    "skysimsrc antennas=24 array-radius-m=12 channels=2 samples=256 sefd-jy=1 "
    "phase-centre=160,12 point-sources=150,19,10 ! correlator "
    "! gridder size=255 pixel-arcsec=400 psf=true ! imager ! polconverter"
)


def test_the_mwa_image_is_the_reference(launch, data, tmp_path):
    launch(
        f"vissrc location={data}/imaging/1133866760_unflagged.uvh5 "
        "! gridder size=256 pixel-arcsec=240 weighting=natural uv-min=30 uv-max=400 "
        "w-correction=stack combine-channels=true ! imager ! polconverter beam=none "
        "! skymapsink location=dirty.fits"
    )
    image, header = fits.getdata(tmp_path / "dirty.fits", header=True)
    expected, known = fits.getdata(
        data / "imaging/1133866760_dirty_I.fits", header=True
    )

    error = np.abs(image[0, 0] - expected).max() / expected.max()
    print(f"largest error: {error:.2g} of the peak")
    assert image.shape == (4, 1, 256, 256)
    assert error < 1e-4
    assert (header["CTYPE1"], header["CTYPE2"]) == (known["CTYPE1"], known["CTYPE2"])
    for key in ("CRPIX", "CRVAL", "CDELT"):
        for axis in "12":
            assert header[key + axis] == pytest.approx(known[key + axis], rel=1e-9)


def test_realtime_maps_the_mwa_field(data, tmp_path):
    files = ["1133866760_unflagged.uvh5", "srclist_1133866760_puma300.txt"]
    options = "--size 512 --pixel-arcsec 90 --uv-min 30 --uv-max 400 --peel-sources 5"
    output = subprocess.run(
        [REALTIME, *(data / "imaging" / name for name in files), *options.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    sky = healpy.read_map(tmp_path / "realtime.fits")
    # MWA012027-1520, where the list has it.
    source = healpy.ang2vec(20.1131, -15.3380, lonlat=True)
    nside = healpy.get_nside(sky)
    near = healpy.query_disc(nside, source, np.radians(1))
    peak = healpy.pix2vec(nside, near[sky[near].argmax()])

    print(output, f"peak: {sky[near].max():.2f}")
    assert healpy.rotator.angdist(peak, source) < healpy.nside2resol(nside)
    assert sky[near].max() == pytest.approx(14.2, rel=0.1)
    # The five reference offsets span these ranges.
    east, north = map(float, re.search(r'(\S+)" E (\S+)" N', output).groups())
    assert -22 < east < -2
    assert -26 < north < -19


def test_the_jet_of_m87_points_west(launch, data, tmp_path):
    launch(
        f"vissrc location={data}/imaging/mojave.uvfits "
        "! gridder size=64 pixel-arcsec=0.0001 w-correction=none "
        "combine-channels=true ! imager ! polconverter ! skymapsink location=m87.fits"
    )
    image = fits.getdata(tmp_path / "m87.fits")[0, 0]

    values = [image[32, 32], image[32 + 6, 32 + 19], image[32 - 6, 32 - 19]]
    print("centre, jet and opposite:", *values)
    assert values == pytest.approx([1.52, 0.55, 0.35], abs=0.01)


def test_a_wholly_flagged_file_is_refused_in_words(launch, data, tmp_path):
    result = launch(
        f"vissrc location={data}/imaging/1133866760.uvfits ! gridder size=16 "
        "! imager ! polconverter ! skymapsink location=dirty.fits",
        check=False,
    )

    assert result.returncode != 0
    assert "flagged" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_astropy_finds_a_source_of_voltages_in_a_snapshot(launch, tmp_path):
    launch(f"{SNAPSHOT} ! skymapsink location=sky.fits")
    with fits.open(tmp_path / "sky.fits", memmap=False) as file:
        file.verify("exception")
        image, wcs = file[0].data, WCS(file[0].header)

    y, x = np.unravel_index(image[0, 1].argmax(), image.shape[2:])
    _, frequency, stokes = wcs.pixel_to_world(x, y, 1, 3)
    assert wcs.celestial.world_to_pixel(SOURCE) == pytest.approx((x, y), abs=0.55)
    assert frequency.to_value(units.Hz) == pytest.approx(1.4005e9)
    assert stokes == "V"
    assert fits.getdata(tmp_path / "sky.psf.fits").shape == (1, 2, 255, 255)

    wcs.wcs.set_pv([])
    unslanted = np.array(wcs.celestial.world_to_pixel(SOURCE))
    assert np.hypot(*(unslanted - (x, y))) > 3


@pytest.mark.parametrize("ordering", ["ring", "nested"])
def test_healpy_finds_the_source_in_a_map(launch, tmp_path, ordering):
    launch(
        f"{SNAPSHOT} ! regridder nside=512 ordering={ordering} "
        "! skymapsink location=sky.fits"
    )
    i, q, _, _, weight = healpy.read_map(
        tmp_path / "sky.fits", field=range(5), hdu=2, nest=False
    )

    peak = SkyCoord(*healpy.pix2ang(512, i.argmax(), lonlat=True), unit="deg")
    assert peak.separation(SOURCE).rad < healpy.nside2resol(512)
    assert abs(q[i.argmax()]) < 0.2 * i.max()
    assert 0 < (i != healpy.UNSEEN).mean() < 0.05
    assert ((weight > 0) == (i != healpy.UNSEEN)).all()


def test_uneven_channels_are_listed(launch, tmp_path):
    launch(
        "skysimsrc phase-centre=140,30 samples=64 ! correlator "
        "! uvh5sink location=obs.uvh5"
    )
    launch(
        "vissrc location=obs.uvh5 select-channels=0,1,5 ! gridder size=8 ! imager "
        "! polconverter ! skymapsink location=sky.fits"
    )
    with fits.open(tmp_path / "sky.fits") as file:
        file.verify("exception")
        assert file[0].header["CTYPE3"] == "CHANNEL"
        assert list(file["CHANNELS"].data["FREQUENCY"]) == [1.4e9, 1.4005e9, 1.4025e9]
