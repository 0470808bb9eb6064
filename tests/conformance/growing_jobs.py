"""Jobs that grow in one dimension, for measure_limits.py.

JOBS has a function and a usual count for each. The function writes the input
for a count in the current folder, and returns the launch line.
"""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import tifffile
from astropy.io import fits
from small_files import XYZ, write_dada, write_mask, write_uvfits, write_uvh5

Prepare = Callable[[int], str]
JOBS: dict[str, tuple[Prepare, int]] = {}


def job(usual: int) -> Callable[[Prepare], Prepare]:
    def add(prepare: Prepare) -> Prepare:
        JOBS[prepare.__name__] = prepare, usual
        return prepare

    return add


def launch(line: str) -> None:
    subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True)


def images(count: int, side: int = 32) -> np.ndarray:
    return np.random.default_rng(1).integers(0, 99, (count, side, side), "i2")


def points(count: int) -> np.ndarray:
    return np.random.default_rng(1).random(3 * count, "f4").view(XYZ.dtype)


def write_hdf5(path: str, data: np.ndarray, **storage: object) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=data, **storage)


def write_pages(extension: str, count: int) -> str:
    source = f"arraytestsrc format=i16 shape=32x32 arrays={count}"
    return f"{source} ! arraysink location=a.{extension}"


def read_pages(extension: str, count: int) -> str:
    path, data = f"a.{extension}", images(count)
    Path(path).unlink(missing_ok=True)
    if extension == "npy":
        np.save(path, np.asfortranarray(data))
    elif extension == "h5":
        write_hdf5(path, data, chunks=(1, 32, 32), compression=1)
    elif extension == "fz":
        fits.CompImageHDU(data, tile_shape=(1, 32, 32)).writeto(path)
    elif extension == "mrc":
        mrcfile.write(path, data)
    else:
        tifffile.imwrite(path, data, photometric="minisblack")
    return f"arraysrc location={path} split=true ! fakesink"


def write_rows(extension: str, count: int) -> str:
    return f"randomcatalogsrc box=1 count={count} ! tablesink location=a.{extension}"


def read_rows(extension: str, count: int) -> str:
    if extension == "npy":
        np.save("a.npy", points(count))
    elif extension == "h5":
        write_hdf5("a.h5", points(count), compression="lzf")
    else:
        fits.writeto(f"a.{extension}", points(count), overwrite=True)
    return f"catalogsrc location=a.{extension} ! fakesink"


for kind in "npy", "h5", "fits", "mrc", "tif":
    JOBS[f"write_{kind}_pages"] = partial(write_pages, kind), 2000
for kind in "npy", "h5", "fz", "mrc", "tif":
    JOBS[f"read_{kind}_pages"] = partial(read_pages, kind), 2000
for kind in "h5", "fits":
    JOBS[f"write_{kind}_rows"] = partial(write_rows, kind), 500000
for kind in "npy", "h5", "fits":
    JOBS[f"read_{kind}_rows"] = partial(read_rows, kind), 500000


@job(200)
def read_h5_one_chunk(count: int) -> str:
    data = images(count, 160)
    write_hdf5("a.h5", data, chunks=data.shape, compression="lzf")
    return "arraysrc location=a.h5 split=true ! fakesink"


@job(200)
def read_fz_one_tile(count: int) -> str:
    data = images(count, 64)
    fits.CompImageHDU(data, tile_shape=data.shape).writeto("a.fz", overwrite=True)
    return "arraysrc location=a.fz split=true ! fakesink"


@job(1000)
def read_h5_datasets(count: int) -> str:
    with h5py.File("a.h5", "w") as file:
        for name in "x", "y", "z", *map(str, range(count)):
            file[name] = np.ones(4)
    return "catalogsrc location=a.h5 ! fakesink"


@job(1000)
def read_fits_hdus(count: int) -> str:
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(images(1))]).writeto(
        "a.fits", overwrite=True
    )
    whole = Path("a.fits").read_bytes()
    Path("a.fits").write_bytes(whole[:2880] + whole[2880:] * count)
    return f"arraysrc location=a.fits hdu={count} ! fakesink"


@job(99)
def read_fits_columns(count: int) -> str:
    names = ["x", "y", "z", *(f"c{i}" for i in range(count))]
    fits.writeto("a.fits", np.ones(4, [(n, "i4") for n in names]), overwrite=True)
    return "catalogsrc location=a.fits ! fakesink"


@job(200)
def read_catalogue_files(count: int) -> str:
    for i in range(count):
        np.save(f"part{i}.npy", points(100))
    return "catalogsrc location=part*.npy ! fakesink"


@job(300000)
def read_mask_pixels(count: int) -> str:
    write_mask("a.fits", round((count / 12) ** 0.5))
    return "randomcatalogsrc count=9 mask=a.fits ! fakesink"


@job(500)
def read_uvh5_times(count: int) -> str:
    write_uvh5(count, 8, compression="lzf")
    return "vissrc location=a.uvh5 ! fakesink"


@job(100)
def read_uvh5_times_by_baseline(count: int) -> str:
    write_uvh5(count, 16, compression="lzf")
    with h5py.File("a.uvh5", "r+") as file:
        for name in "ant_1_array", "ant_2_array", "time_array":
            column = file[f"Header/{name}"]
            column[:] = column[:].reshape(count, -1).T.ravel()
    return "vissrc location=a.uvh5 ! fakesink"


@job(8000)
def read_uvh5_baselines(count: int) -> str:
    write_uvh5(8, round((2 * count) ** 0.5), compression="lzf")
    return "vissrc location=a.uvh5 ! fakesink"


@job(4000)
def read_uvh5_channels(count: int) -> str:
    write_uvh5(4, 8, count, compression="lzf")
    return "vissrc location=a.uvh5 ! fakesink"


@job(1000)
def read_uvfits_times(count: int) -> str:
    write_uvfits(count)
    return "vissrc location=a.uvfits ! fakesink"


@job(300)
def write_uvh5_times(count: int) -> str:
    write_uvh5(count, 8)
    return "vissrc location=a.uvh5 ! uvh5sink location=b.uvh5"


@job(8000)
def write_uvh5_baselines(count: int) -> str:
    write_uvh5(8, round((2 * count) ** 0.5))
    return "vissrc location=a.uvh5 ! uvh5sink location=b.uvh5"


@job(200)
def write_solution_cadences(count: int) -> str:
    Path("sky.txt").write_text("SOURCE a 9.4 40\nFREQ 2e8 10 0 0 0\nENDSOURCE\n")
    return (
        "skysimsrc content=visibility sources=sky.txt phase-centre=141,40 antennas=8"
        f" channels=2 dumps={count}"
        " ! calibrator sources=sky.txt gains=true solutions=a.h5 ! fakesink"
    )


@job(200)
def read_solution_cadences(count: int) -> str:
    launch(write_solution_cadences(count))
    return "solutionsrc location=a.h5 ! fakesink"


def write_guppi(per_file: int, count: int) -> str:
    return (
        f"arraytestsrc content=voltage format=ci8 shape=2x4x{64 * count}x2"
        f" ! guppisink location=a.0000.raw block-samples=64 blocks-per-file={per_file}"
    )


def read_guppi(per_file: int, count: int) -> str:
    launch(write_guppi(per_file, count))
    return "guppisrc location=a.0000.raw ! fakesink"


JOBS["write_guppi_blocks"] = partial(write_guppi, 0), 2000
JOBS["write_guppi_files"] = partial(write_guppi, 1), 200
JOBS["read_guppi_blocks"] = partial(read_guppi, 0), 2000
JOBS["read_guppi_files"] = partial(read_guppi, 1), 200


@job(20 << 20)
def read_dada_bytes(count: int) -> str:
    write_dada()
    with Path("a.dada").open("r+b") as file:
        file.truncate(4096 + count)
    return "dadasrc location=a.dada ! fakesink"
