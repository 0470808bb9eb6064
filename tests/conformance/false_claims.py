"""Small files whose headers claim far more than they hold, or than is allowed.

Each function of CLAIMS writes one in the current folder. It returns the start
of a launch line that reads it, and words that the refusal must have.
"""

import gzip
import struct
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import tifffile
from astropy.io import fits
from small_files import (
    XYZ,
    leave_unwritten,
    packed_zeros,
    patch,
    set_cards,
    set_tags,
    write_cards,
    write_dada,
    write_mask,
    write_npy,
    write_tiles,
    write_uvfits,
    write_uvh5,
)

Claim = tuple[str, str]
CLAIMS: dict[str, Callable[[], Claim]] = {}
SHORT = "shorter than"


def claim(function: Callable[[], Claim]) -> Callable[[], Claim]:
    CLAIMS[function.__name__] = function
    return function


@claim
def npy_size() -> Claim:
    write_npy("'<f4'", "(1000000, 1000000)")
    return "arraysrc location=a.npy", SHORT


@claim
def npy_axes() -> Claim:
    write_npy("'<f4'", "(" + "1," * 100000 + ")")
    return "arraysrc location=a.npy", "axes"


@claim
def npy_header_length() -> Claim:
    Path("a.npy").write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\xff" + bytes(64))
    return "arraysrc location=a.npy", "header"


@claim
def npy_nesting() -> Claim:
    write_npy("[('a', " * 100000, "(1,)")
    return "catalogsrc location=a.npy", "a.npy"


@claim
def npy_columns() -> Claim:
    fields = "".join(f"('f{i}', '<f4', (1024,))," for i in range(10000))
    write_npy(f"[{fields}]", "(1,)")
    return "catalogsrc location=a.npy", SHORT


@claim
def mrc_size() -> Claim:
    mrcfile.write("a.mrc", np.ones((2, 2), "f4"))
    patch("a.mrc", 0, struct.pack("<3i", *[100000] * 3))
    return "arraysrc location=a.mrc", SHORT


@claim
def mrc_extended_header() -> Claim:
    mrcfile.write("a.mrc", np.ones((2, 2), "f4"))
    patch("a.mrc", 92, struct.pack("<i", 2**31 - 1))
    return "arraysrc location=a.mrc", SHORT


@claim
def pgm_size() -> Claim:
    Path("a.pgm").write_text("P2 2000000 2000000 255 1 2 3")
    return "arraysrc location=a.pgm", "a.pgm"


@claim
def fits_size() -> Claim:
    fits.writeto("a.fits", np.ones((2, 2), "f4"))
    set_cards("a.fits", NAXIS1=10**6, NAXIS2=10**6)
    return "arraysrc location=a.fits", SHORT


@claim
def fits_axes() -> Claim:
    fits.writeto("a.fits", np.ones((1,) * 30, "f4"))
    return "arraysrc location=a.fits", "30 axes"


@claim
def fits_rows() -> Claim:
    fits.writeto("a.fits", XYZ)
    set_cards("a.fits", NAXIS2=10**12)
    return "catalogsrc location=a.fits", SHORT


@claim
def fits_fields() -> Claim:
    fits.writeto("a.fits", XYZ)
    set_cards("a.fits", TFIELDS=10**8)
    return "catalogsrc location=a.fits", "a.fits"


@claim
def fits_hdu_loop() -> Claim:
    fits.writeto("a.fits", XYZ)
    set_cards("a.fits", PCOUNT=-5760)
    return "arraysrc location=a.fits", "a.fits"


@claim
def fits_endless_header() -> Claim:
    fits.writeto("a.fits", np.ones((2, 2), "f4"))
    patch("a.fits", Path("a.fits").read_bytes().index(b"END "), b"COMMENT " * 10)
    with Path("a.fits").open("r+b") as file:
        file.truncate(2880 * 10**6)
    return "arraysrc location=a.fits", "a.fits"


@claim
def fits_tile_count() -> Claim:
    write_tiles(ZNAXIS2=10**9)
    return "arraysrc location=a.fits", "a.fits"


@claim
def fits_tile_size() -> Claim:
    write_tiles(ZNAXIS1=4 * 10**8, ZTILE1=4 * 10**8)
    return "arraysrc location=a.fits", "tile"


@claim
def fits_tile_of_nothing() -> Claim:
    write_tiles(ZTILE1=0)
    return "arraysrc location=a.fits", "ZTILE1"


@claim
def fits_tile_block_of_nothing() -> Claim:
    write_tiles(ZVAL1=0)
    return "arraysrc location=a.fits", "a.fits"


@claim
def fits_tile_bytes() -> Claim:
    write_tiles()
    patch("a.fits", 5760, struct.pack(">i", 2**31 - 1))
    return "arraysrc location=a.fits", "tile"


@claim
def mask_rows() -> Claim:
    write_mask("a.fits")
    set_cards("a.fits", NSIDE=2**20, NAXIS2=12 * 2**40)
    return "randomcatalogsrc count=9 mask=a.fits", "a.fits"


@claim
def mask_gzip_bomb() -> Claim:
    fits.writeto("a.fits", np.ones((2, 2), "f4"))
    with gzip.open("a.fits.gz", "wb", 1) as file:
        file.write(Path("a.fits").read_bytes())
        for _ in range(128):
            file.write(bytes(1 << 20))
    return "randomcatalogsrc count=9 mask=a.fits.gz", "a.fits.gz"


@claim
def uvfits_groups() -> Claim:
    write_uvfits()
    set_cards("a.uvfits", NAXIS4=10**9)
    return "vissrc location=a.uvfits", "a.uvfits"


@claim
def uvfits_antennas() -> Claim:
    write_uvfits()
    set_cards("a.uvfits", NAXIS2=10**9)
    return "vissrc location=a.uvfits", "1000000000 rows"


@claim
def tiff_size() -> Claim:
    tifffile.imwrite("a.tif", np.ones((8, 8), "u1"))
    set_tags("a.tif", ImageWidth=10**6, ImageLength=10**6, RowsPerStrip=10**6)
    return "arraysrc location=a.tif", "a.tif"


@claim
def tiff_strip_count() -> Claim:
    tifffile.imwrite("a.tif", np.ones((8, 8), "u1"), rowsperstrip=1)
    set_tags("a.tif", ImageLength=2 * 10**9)
    return "arraysrc location=a.tif", "a.tif"


@claim
def tiff_strips_unlisted() -> Claim:
    tifffile.imwrite("a.tif", np.ones((8, 8), "u1"), rowsperstrip=1, compression="zlib")
    set_tags("a.tif", ImageLength=900000)
    return "arraysrc location=a.tif", "Strip"


@claim
def tiff_packed_strip_size() -> Claim:
    tifffile.imwrite("a.tif", np.ones((8, 8), "u1"), compression="zlib")
    set_tags("a.tif", ImageWidth=30000, ImageLength=30000, RowsPerStrip=30000)
    return "arraysrc location=a.tif", "a.tif"


@claim
def tiff_directory_loop() -> Claim:
    tifffile.imwrite("a.tif", np.ones((2, 8, 8), "u1"), photometric="minisblack")
    with tifffile.TiffFile("a.tif") as file:
        link = file.pages.next_page_offset
    patch("a.tif", link, struct.pack("<I", 8))
    return "arraysrc location=a.tif", "a.tif"


@claim
def tiff_imagej_pages() -> Claim:
    text = "ImageJ=1.5\nimages=1000000000\n"
    tifffile.imwrite("a.tif", np.ones((8, 8), "u1"), description=text, metadata=None)
    return "arraysrc location=a.tif", SHORT


@claim
def hdf5_size() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", (2**30, 2**30), "f4", chunks=(8, 8))
    return "arraysrc location=a.h5", "too large"


@claim
def hdf5_unwritten_array() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", (2**20, 2**20), "f4", chunks=(8, 8))
    return "arraysrc location=a.h5", "never written"


@claim
def hdf5_unwritten_rows() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", (2**40,), XYZ.dtype, chunks=(4,))[:4] = XYZ
    return "catalogsrc location=a.h5", "never written"


@claim
def hdf5_axes() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file["a"] = np.ones((1,) * 30)
    return "arraysrc location=a.h5", "30 axes"


@claim
def hdf5_chunk_bomb() -> Claim:
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset("a", data=np.ones(24), chunks=(8,), compression=1)
        data.id.write_direct_chunk((8,), packed_zeros())
    return "arraysrc location=a.h5", "chunk"


@claim
def hdf5_chunk_size() -> Claim:
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset("a", (2**31,), "u1", chunks=(2**31,), compression=1)
        data.id.write_direct_chunk((0,), zlib.compress(bytes(8)))
    return "arraysrc location=a.h5", "chunk"


@claim
def hdf5_link_loops() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file["g/hard"] = file["/"]
        file["soft"] = h5py.SoftLink("/soft")
        file["far"] = h5py.ExternalLink("a.h5", "/far")
    return "catalogsrc location=a.h5 dataset=far", "a.h5"


@claim
def hdf5_nesting() -> Claim:
    with h5py.File("a.h5", "w", libver="v108") as file:
        group = h5py.h5g.create(file.id, None)
        for _ in range(20000):
            parent = h5py.h5g.create(file.id, None)
            h5py.h5o.link(group, parent, b"g")
            group = parent
        h5py.h5o.link(group, file.id, b"g")
    return "catalogsrc location=a.h5", "deep"


@claim
def hdf5_virtual_loop() -> Claim:
    layout = h5py.VirtualLayout((4,), "f4")
    layout[:] = h5py.VirtualSource(".", "a", (4,))
    with h5py.File("a.h5", "w") as file:
        file.create_virtual_dataset("a", layout)
    return "arraysrc location=a.h5", "deep"


@claim
def uvh5_channels() -> Claim:
    write_uvh5()
    leave_unwritten("a.uvh5", "Data/visdata", (12, 2**24, 1))
    leave_unwritten("a.uvh5", "Header/freq_array", (2**24,), fillvalue=1e8)
    return "vissrc location=a.uvh5", "never written"


@claim
def uvh5_channels_unlisted() -> Claim:
    write_uvh5()
    leave_unwritten("a.uvh5", "Data/visdata", (12, 2**24, 1))
    return "vissrc location=a.uvh5", "a.uvh5"


@claim
def uvh5_antennas() -> Claim:
    write_uvh5()
    leave_unwritten("a.uvh5", "Header/antenna_numbers", (2**30,))
    return "vissrc location=a.uvh5", "a.uvh5"


@claim
def uvh5_rows() -> Claim:
    write_uvh5()
    for name in "visdata", "nsamples", "flags":
        leave_unwritten("a.uvh5", f"Data/{name}", (2**40, 4, 1))
    for name in "ant_1_array", "ant_2_array", "integration_time":
        leave_unwritten("a.uvh5", f"Header/{name}", (2**40,))
    leave_unwritten("a.uvh5", "Header/uvw_array", (2**40, 3))
    leave_unwritten("a.uvh5", "Header/time_array", (2**40,), fillvalue=2459000)
    return "vissrc location=a.uvh5", "never written"


@claim
def solutions_tiles() -> Claim:
    with h5py.File("a.h5", "w") as file:
        file["format"] = np.bytes_("gst-xcorr solutions")
        file["version"] = 1
        file.create_dataset("tiles/name", (10**7,), "S8", chunks=True)
    return "solutionsrc location=a.h5", "never written"


@claim
def gadget_particles() -> Claim:
    mark = struct.pack("<I", 256)
    Path("a").write_bytes(mark + (b"\xff" * 24).ljust(256, b"\0") + mark + bytes(64))
    return "catalogsrc location=a", "record"


@claim
def gadget_parts() -> Claim:
    header = (bytes(124) + struct.pack("<i", 2**31 - 1)).ljust(256, b"\0")
    mark = struct.pack("<I", 256)
    Path("a.0").write_bytes(mark + header + mark)
    return "catalogsrc location=a.0", "a."


@claim
def fast_food_rows() -> Claim:
    words = [20, 0, 2**29, 0, 0, 0, 20, 4, 0, 4, 4, 0, 4, 2**31]
    Path("a.ff").write_bytes(struct.pack("<14I", *words))
    return "catalogsrc location=a.ff columns=x,y,z", SHORT


@claim
def guppi_block() -> Claim:
    write_cards("a.raw", BLOCSIZE=2**50, OBSNCHAN=4, NPOL=4, NBITS=8, TBIN=1)
    return "guppisrc location=a.raw", "a.raw"


@claim
def guppi_antennas() -> Claim:
    write_cards("a.raw", BLOCSIZE=4096, NANTS=2**24, OBSNCHAN=2**24, NPOL=4, NBITS=8)
    return "guppisrc location=a.raw", "a.raw"


@claim
def guppi_header_length() -> Claim:
    Path("a.raw").write_bytes(b"NBITS   = 8".ljust(80) * 100000)
    return "guppisrc location=a.raw", "a.raw"


@claim
def dada_header_length() -> Claim:
    write_dada(HDR_SIZE=2**40)
    return "dadasrc location=a.dada", "a.dada"


@claim
def dada_antennas() -> Claim:
    write_dada(NANT=2**24, NCHAN=2**24)
    return "dadasrc location=a.dada", "a.dada"


@cache
def gzipped_zeros() -> bytes:
    return gzip.compress(bytes(16 << 20))


def gzip_with_zeros(path: str) -> str:
    """Packs the file, or nothing if there is none, with 4 GiB of zeros after it."""
    start = Path(path).read_bytes() if Path(path).exists() else b""
    Path(f"{path}.gz").write_bytes(gzip.compress(start) + gzipped_zeros() * 256)
    return f"{path}.gz"


def gzip_of_no_type(start: str, path: str) -> Claim:
    return start + gzip_with_zeros(path), "does not start as"


for name, start in {
    "h5": "arraysrc location=",
    "npy": "arraysrc location=",
    "pgm": "arraysrc location=",
    "tif": "arraysrc location=",
    "uvh5": "vissrc location=",
}.items():
    CLAIMS[f"gzip_of_no_{name}"] = partial(gzip_of_no_type, start, f"a.{name}")


@claim
def gzip_npy_size() -> Claim:
    write_npy("'<f8'", f"({2**60},)")
    return f"arraysrc location={gzip_with_zeros('a.npy')}", "too large"


@claim
def gzip_npy_tail() -> Claim:
    write_npy("'<f8'", "(4, 3)")
    return f"catalogsrc location={gzip_with_zeros('a.npy')}", "longer than"


@claim
def gzip_mrc_room() -> Claim:
    Path("a.mrc").write_bytes(struct.pack("<4i", 2**18, 2**18, 2**18, 2))
    return f"arraysrc location={gzip_with_zeros('a.mrc')}", "TMPDIR"


@claim
def gzip_fits_header() -> Claim:
    Path("a.fits").write_bytes(b"SIMPLE  =")
    return f"randomcatalogsrc count=9 mask={gzip_with_zeros('a.fits')}", "no END"
