"""Writes small files of each format, and changes their headers."""

import struct
import zlib
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import tifffile
from astropy.io import fits

XYZ = np.zeros(4, [("x", "f4"), ("y", "f4"), ("z", "f4")])


def patch(path: str, offset: int, data: bytes) -> None:
    with Path(path).open("r+b") as file:
        file.seek(offset)
        file.write(data)


def set_cards(path: str, **cards: int) -> None:
    """Changes the last card of each name, and nothing else."""
    for name, value in cards.items():
        start = f"{name:8}= ".encode()
        offset = Path(path).read_bytes().rindex(start)
        patch(path, offset, (start + b"%20d" % value).ljust(80))


def set_tags(path: str, **tags: int) -> None:
    with tifffile.TiffFile(path, mode="r+b") as file:
        for name, value in tags.items():
            file.pages.first.tags[name].overwrite(value, dtype="I")


@cache
def packed_zeros() -> bytes:
    """A zlib stream of 256 MiB."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return (
        b"".join(packer.compress(bytes(1 << 20)) for _ in range(256)) + packer.flush()
    )


def write_npy(descr: str, shape: str) -> None:
    text = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    Path("a.npy").write_bytes(
        b"\x93NUMPY\2\0" + struct.pack("<I", len(text)) + text + bytes(64)
    )


def write_cards(path: str, **cards: object) -> None:
    text = "".join(f"{k:8}= {v!r:>20}".ljust(80) for k, v in cards.items())
    Path(path).write_bytes((text + "END".ljust(80)).encode() + bytes(4096))


def write_dada(**changes: int) -> None:
    cards = {"HDR_SIZE": 4096, "NBIT": 8, "NDIM": 2, "NPOL": 2}
    cards |= {"NANT": 1, "NCHAN": 1} | changes
    text = "".join(f"{key} {value}\n" for key, value in cards.items())
    Path("a.dada").write_bytes(
        (text + "TSAMP 1\nORDER TAFP\n").encode().ljust(8192, b"\0")
    )


def write_uvh5(
    n_times: int = 2, n_antennas: int = 3, n_channels: int = 4, **storage: object
) -> None:
    """The least that a UVH5 file needs, as a.uvh5."""
    first, second = np.triu_indices(n_antennas)
    shape = (n_times * len(first), n_channels, 1)
    header = {
        "latitude": -26.7,
        "longitude": 116.7,
        "altitude": 377.0,
        "antenna_numbers": np.arange(n_antennas),
        "antenna_positions": np.arange(3.0 * n_antennas).reshape(-1, 3),
        "freq_array": 1e8 + 1e3 * np.arange(n_channels),
        "channel_width": 1e3,
        "polarization_array": [-5],
        "ant_1_array": np.tile(first, n_times),
        "ant_2_array": np.tile(second, n_times),
        "time_array": np.repeat(2459000 + np.arange(n_times) / 86400, len(first)),
        "integration_time": np.ones(shape[0]),
        "uvw_array": np.ones((shape[0], 3)),
    }
    with h5py.File("a.uvh5", "w") as file:
        for name, value in header.items():
            file[f"Header/{name}"] = value
        values = np.arange(np.prod(shape)).reshape(shape) % 97
        file.create_dataset("Data/visdata", data=values.astype("c8"), **storage)
        file.create_dataset("Data/nsamples", data=np.ones(shape, "f4"), **storage)
        file.create_dataset("Data/flags", data=np.zeros(shape, bool), **storage)


def write_uvfits(n_times: int = 2, bitpix: int = -32, bscale: float = 1) -> None:
    """One baseline of four channels, whose real parts count up, as a.uvfits."""
    data = np.ones((n_times, 1, 1, 4, 1, 3))
    data[..., 0] = np.arange(4 * n_times).reshape(data.shape[:-1]) % 97
    ones = np.ones(n_times)
    hdu = fits.GroupsHDU(
        fits.GroupData(
            data,
            bitpix=bitpix,
            parnames=["UU", "VV", "WW", "DATE", "BASELINE"],
            pardata=[ones, ones, ones, np.arange(n_times), 258 * ones],
        )
    )
    axes = [("COMPLEX", 1), ("STOKES", -5), ("FREQ", 1e8), ("RA", 0), ("DEC", 0)]
    for i, (name, value) in enumerate(axes, 2):
        hdu.header.update({f"CTYPE{i}": name, f"CRVAL{i}": value})
    antennas = fits.BinTableHDU(
        np.array(
            [("a", 1, (6378e3, 0, 0)), ("b", 2, (6378e3, 9, 0))],
            [("ANNAME", "S8"), ("NOSTA", "i4"), ("STABXYZ", "f8", 3)],
        ),
        name="AIPS AN",
    )
    # These replace placeholders, so that astropy does not apply them.
    cards = {"PZERO4": 2459000, "PSCAL4": 1e-4, "BSCALE": bscale}
    cards |= {f"PSCAL{i}": 1e-8 for i in (1, 2, 3)}
    hdu.header.update({"Q" + name[1:]: value for name, value in cards.items()})
    fits.HDUList([hdu, antennas]).writeto("a.uvfits", overwrite=True)
    for name in cards:
        offset = Path("a.uvfits").read_bytes().index(f"Q{name[1:]:7}=".encode())
        patch("a.uvfits", offset, name[0].encode())


def write_mask(path: str, nside: int = 1) -> None:
    hdu = fits.BinTableHDU(np.ones(12 * nside**2, [("T", "f4")]))
    hdu.header.update(PIXTYPE="HEALPIX", ORDERING="RING", NSIDE=nside)
    hdu.writeto(path, overwrite=True)


def write_tiles(**cards: int) -> None:
    fits.CompImageHDU(np.ones((8, 8), "i2")).writeto("a.fits")
    set_cards("a.fits", **cards)


def leave_unwritten(
    path: str, name: str, shape: tuple[int, ...], **more: object
) -> None:
    with h5py.File(path, "r+") as file:
        dtype = file[name].dtype
        del file[name]
        file.create_dataset(name, shape, dtype, chunks=True, **more)
