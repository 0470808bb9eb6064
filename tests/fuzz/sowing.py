"""Writes one seed, and makes the bytes that several kinds of seed share."""

import io
import struct
import subprocess
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table

SEEDS = Path(__file__).resolve().parent / "seeds"
BETWEEN = b"\n--\n"
RAMP = np.arange(24).reshape(2, 3, 4)


def sow(target: str, name: str, first_line: str | None, body: bytes | str) -> None:
    head = (
        b"" if first_line is None else first_line.replace("; ", "\t").encode() + b"\n"
    )
    (SEEDS / target).mkdir(parents=True, exist_ok=True)
    (SEEDS / target / name).write_bytes(
        head + (body.encode() if isinstance(body, str) else body)
    )


def launch(line: str, output: str) -> bytes:
    subprocess.run(
        ["gst-launch-1.0", "-q", *line.split(), f"location={output}"], check=True
    )
    return Path(output).read_bytes()


def npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def fits_file(*hdus: fits.PrimaryHDU | fits.BinTableHDU) -> bytes:
    fits.HDUList(list(hdus)).writeto("made.fits", overwrite=True)
    return Path("made.fits").read_bytes()


def table(columns: dict, **cards: object) -> fits.BinTableHDU:
    hdu = fits.table_to_hdu(Table(columns))
    hdu.header.update(cards)
    return hdu


def fits_tables(*tables: fits.BinTableHDU) -> bytes:
    return fits_file(fits.PrimaryHDU(), *tables)


def records(order: str, *contents: bytes) -> bytes:
    marks = [struct.pack(order + "I", len(each)) for each in contents]
    return b"".join(
        mark + each + mark for mark, each in zip(marks, contents, strict=True)
    )
