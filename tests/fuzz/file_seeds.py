"""Seeds that are whole files."""

import gzip
import io
import struct

import numpy as np
from astropy.io import fits
from astropy.table import Table
from sowing import (
    RAMP,
    fits_file,
    fits_tables,
    launch,
    npy,
    records,
    sow,
    table,
)


def sow_arrays() -> None:
    mrc = launch("arraytestsrc shape=2x3x4 ! arraysink", "a.mrc")
    for name, settings, body in [
        ("c.npy", "npy; region=0:1,1:,2", npy(RAMP.astype("<f4"))),
        (
            "f.npy",
            "npy; split=true; slab-size=1",
            npy(np.asfortranarray(RAMP.astype(">c8"))),
        ),
        ("pairs.npy", "npy; complex=true", npy(RAMP.reshape(12, 2).astype("i1"))),
        ("map.mrc", "mrc; axis-order=zyx", mrc),
        ("stack.mrcs", "mrcs; region=:,1:2", mrc),
        ("binary.pgm", "pgm", b"P5\n# note\n3 2\n65535\n" + bytes(range(12))),
        ("plain.pgm", "pgm; region=1", b"P2 3 2 9\n1 2 3\n4 5 6\n"),
        (
            "raw",
            "raw; format=i16; shape=2x3; header-bytes=2; byte-order=big",
            bytes(range(14)),
        ),
        ("image.fits", "fits; hdu=0", fits_file(fits.PrimaryHDU(RAMP.astype("u2")))),
    ]:
        sow("array-file", name, "file-type=" + settings, body)


def sow_catalogs() -> None:
    sky = {"RA": [1.0, 2.0], "DEC": np.array([3, 4], "f4"), "Z": np.array([1, 2], "u2")}
    rows = np.ones(2, [("pos", "<f4", 3), ("w", ">f8"), ("id", "S3")])
    floats = np.arange(6, dtype=">f4").tobytes()
    gadget = struct.pack(">6I100xId120x", 0, 2, 0, 0, 0, 0, 1, 10.0)
    labelled = [
        b"HEAD\0\0\1\x08",
        gadget,
        b"POS \0\0\0\x20",
        floats,
        b"VEL \0\0\0\x20",
        floats,
    ]
    fast_food = [
        struct.pack(">5I", 0, 6, 0, 0, 0),
        bytes(36),
        bytes(4),
        floats,
        floats,
        floats,
    ]
    ecsv = io.StringIO()
    Table(sky, units={"RA": "deg"}).write(ecsv, format="ascii.ecsv")
    for name, settings, body in [
        ("plain", "columns=x,y,z,-,w", "1 2 3 4 5\n6 7.5 8e0 9 1D0\n"),
        (
            "header",
            "where=z>0.1&&ra<9; weight=1/(1+z)",
            "# Title\n# ra dec z\n1 2 .3\n4 5 .6\n",
        ),
        (
            "csv",
            "columns=ra=a,dec=b*2,cz=col3",
            '"a","b","c","d"\r\n1,2,3,"e, f"\r\n,,,\r\n',
        ),
        ("semicolons", "max-rows=1", "\ufeffx;y;z\n1,5;2,5;3\n4;5;6\n"),
        ("utf-16", "", "x\ty\tz\n1\t2\t3\n".encode("utf-16")),
        ("gzip", "slab-size=1", gzip.compress(b"1 2 3\n4 5 6\n", mtime=0)),
        ("ecsv", "", ecsv.getvalue()),
        (
            "ipac",
            "",
            "\\RowsRetrieved = 2\n"
            "|name|ra |dec|z  |\n"
            "|char|int|int|int|\n"
            "|    |rad|deg|   |\n"
            "|null|-9 |-9 |9  |\n"
            " Mé 1 1   2   3\n"
            " B    4   5   6\n",
        ),
        (
            "mrt",
            "",
            "1 I1 h ra\n"
            "2 A1 --- DE- Sign\n"
            "3-4 I2 deg dec\n"
            "6 I1 --- z ?=9\n"
            "8 I1 [K] T\n"
            "-----\n"
            "1-12 3 4\n"
            "5+16 7\n",
        ),
        ("matrix.npy", "", npy(RAMP.reshape(8, 3).astype("f8"))),
        ("records.npy", "", npy(rows)),
        ("table.fits", "hdu=1", fits_tables(table(sky))),
        ("gadget-1", "", records(">", gadget, floats, floats)),
        ("gadget-2", "where=type==1", records(">", *labelled)),
        ("fast-food", "columns=x,y,z", records(">", *fast_food)),
    ]:
        sow("catalog", name, settings, body)


def guppi_block(cards: str, size: int) -> bytes:
    pairs = [card.split("=") for card in f"BLOCSIZE={size} {cards}".split()]
    header = "".join(
        f"{key:8}= {value:>20}".ljust(80) for key, value in pairs
    ) + "END".ljust(80)
    return header.encode() + bytes(range(size))


def sow_voltages() -> None:
    line = "skysimsrc antennas=2 channels=2 samples=16 ! guppisink block-samples=8"
    sow("guppi", "ours", "slab-size=4", launch(line, "a.raw"))
    cards = "OBSNCHAN=2 NPOL=4 OBSFREQ=1400 OBSBW=-2 TBIN=1e-6"
    cards += " STT_IMJD=60000 STT_SMJD=1 PKTSIZE=8"
    for name, more in [
        ("two-bit", "NBITS=2 OVERLAP=0 DIRECTIO=0"),
        ("overlap", "NBITS=8 OVERLAP=2 PKTFMT='SIMPLE' NDROP=1"),
        ("half", "NBITS=16 DATATYPE='FLOAT' FD_POLN='CIRC' FD_HAND=-1"),
    ]:
        blocks = [
            guppi_block(f"{cards} {more} PIPERBLK=8 PKTIDX={i}", 64) for i in (0, 8, 24)
        ]
        sow("guppi", name, "skip-channels=1; skip-samples=1", b"".join(blocks))

    common = (
        "HDR_SIZE 512\nFREQ 1400.5\nBW -16\nTSAMP 0.0625 # us\nNPOL 2\nOBS_OFFSET 64\n"
    )
    for name, settings, more in [
        (
            "complex",
            "",
            "NBIT 8\nNDIM 2\nNCHAN 1\nUTC_START 2020-01-02-03:04:05\nPICOSECONDS 5",
        ),
        (
            "real",
            "samples=9",
            "NBIT 16\nNDIM 1\nMJD_START 60000.25\nRA 1:2:3\nDEC -4:5:6",
        ),
        (
            "ordered",
            "",
            "NBIT 8\nNDIM 2\nNCHAN 2\nNANT 2\nORDER TAFP\nSOURCE s\nTELESCOPE t",
        ),
        (
            "groups",
            "order=FTP; group-samples=4",
            "NBIT 8\nNDIM 2\nNCHAN 2\nRESOLUTION 32",
        ),
    ]:
        header = f"{common}{more}\n".encode().ljust(512, b"\0")
        sow("dada", name, settings, header + bytes(range(128)))


def sow_visibilities() -> None:
    names = ["UU", "VV", "WW", "DATE", "BASELINE", "INTTIM"]
    values = [[1e-7] * 4] * 3 + [
        [2460000.5] * 2 + [2460000.75] * 2,
        [257, 258] * 2,
        [2] * 4,
    ]
    data = np.ones((4, 1, 1, 1, 2, 2, 3), "f4")
    groups = fits.GroupsHDU(
        fits.GroupData(data, parnames=names, pardata=values, bitpix=-32)
    )
    axes = {"COMPLEX": 1, "STOKES": -5, "FREQ": 1.5e8, "IF": 1, "RA": 10, "DEC": -20}
    for n, (name, value) in enumerate(axes.items(), 2):
        step = {"STOKES": -1, "FREQ": 1e5}.get(name, 1)
        groups.header.update(
            {f"CTYPE{n}": name, f"CRVAL{n}": value, f"CDELT{n}": step, f"CRPIX{n}": 1}
        )
    groups.header.update(TELESCOP="T", OBJECT="s", EPOCH=2000)
    columns = {
        "ANNAME": ["a", "b"],
        "STABXYZ": [[0.0, 0, 0], [0, 9, 9]],
        "NOSTA": [1, 2],
    }
    antennas = table(
        columns, EXTNAME="AIPS AN", ARRAYX=6378137.0, ARRAYY=0.0, ARRAYZ=0.0
    )
    sow("uvfits", "whole", "", fits_file(groups, antennas))
    sow(
        "uvfits",
        "part",
        "select-times=0:1; select-channels=1; select-antennas=a,2",
        fits_file(groups, antennas),
    )

    primary = fits.PrimaryHDU()
    primary.header.update(DELAYS=",".join("1" * 16), MJD=60000.5, EXPOSURE=8)
    tiles = {
        "TileName": ["a", "a"],
        "Pol": ["X", "Y"],
        "Delays": np.ones((2, 16), "i2"),
    }
    sow(
        "uvfits",
        "metafits",
        "metafits",
        fits_file(primary, table(tiles, EXTNAME="TILEDATA")),
    )


def sow_survey() -> None:
    for extension in ("txt", "csv", "fits"):
        line = "randomcatalogsrc box=9 count=30 ! paircount bins=lin:0:4:2 ! tablesink"
        sow("saved-table", extension, "npairs", launch(line, "a." + extension))
    sow("survey-file", "nz-spline", "nz", "# z N\n0.1 1\n0.2 5\n0.4 2\n")
    sow("survey-file", "nz-bins", "nz", "lo,hi,n\n0,0.1,3\n0.2,0.3,4\n")
    sow("survey-file", "boxes", "", "0 1 -0.5 0.5 0 3\n0.5 2 0 1 -1 1\n")
    whole = table(
        {"T": np.arange(12, dtype="f4")}, ORDERING="RING", COORDSYS="G", BAD_DATA=3.0
    )
    part = table(
        {"PIXEL": [3, 40], "W": [0.5, 1]},
        ORDERING="NESTED",
        NSIDE=2,
        INDXSCHM="EXPLICIT",
    )
    sow("survey-file", "whole.fits", "", fits_tables(whole))
    sow("survey-file", "part.fits", "W", fits_tables(part))


def sow_checkpoint() -> None:
    identity = b"release=0.1.0\nbyte-order=1234\nelement=GstPipeline\nrank=0 of 1\na=1"
    fields = [struct.pack("<Q", len(each)) + each for each in (identity, b"data")]
    sow("checkpoint", "two-records", "gst-xcorr checkpoint 1", b"".join(fields * 2))


def sow_source_lists() -> None:
    rts = (
        "SOURCE a 5.25 -25 # b\nFREQ 120e6 9 0.4 0 0\nFREQ 180e6 6 0 0 0\n"
        "COMPONENT 5.2 -25\n"
        "GAUSSIAN 30 2.5 1\nFREQ 150e6 3 0 0 0\nENDCOMPONENT\n"
        "COMPONENT 1 2\nSHAPELET2 1 2 1\n"
        "COEFF 0 1 0.5\nFREQ 1e8 1 0 0 0\nENDCOMPONENT\nENDSOURCE\n"
    )
    yaml = (
        "a:\n- ra: 78\n  dec: -25\n  comp_type: point\n  flux_type:\n"
        "    list: [{freq: 120e6, i: 9, q: 0.4}, {freq: 180e6, i: 6}]\n"
        "- ra: 7\n  dec: 2\n  comp_type:\n    gaussian: {maj: 150, min: 60, pa: 30}\n"
        "  flux_type:\n    power_law: {si: -0.8, fd: {freq: 150e6, i: 3}}\n"
    )
    json = (
        '{"a": [{"ra": 1, "dec": 2, "comp_type": {"shapelet": '
        '{"maj": 2, "min": 1, "pa": 0, '
        '"coeffs": [{"n1": 0, "n2": 1, "value": 1}]}}, '
        '"flux_type": {"curved_power_law": '
        '{"si": -1, "q": 0.1, "fd": {"freq": 1e8, "i": 1}}}}]}'
    )
    numbers = (
        "RA DEC MAJOR_DC MINOR_DC PA_DC NORM_COMP_PL ALPHA_PL INT_FLX100 V_POL_FRAC"
    )
    lobes = {name: [1.0, 0.5] for name in numbers.split()}
    lobes |= {"UNQ_SOURCE_ID": ["a", "a"], "NAME": ["b", "c"], "COMP_TYPE": ["G", "S"]}
    lobes |= {"MOD_TYPE": ["nan", "pl"], "V_MOD_TYPE": ["pf", "pf"]}
    shapelet = table(
        {"NAME": ["c"], "N1": [0], "N2": [1], "COEFF": [1.0]}, EXTNAME="SHAPELET"
    )
    gleam = {
        name: [1.0] for name in ("RAJ2000", "DEJ2000", "S_200", "alpha", "a", "b", "pa")
    }
    for name, body in [
        ("rts", rts),
        ("yaml", yaml),
        ("json", json),
        ("lobes.fits", fits_tables(table(lobes), shapelet)),
        ("gleam.fits", fits_tables(table(gleam | {"Name": ["a"]}))),
    ]:
        sow("source-list", name, None, body)
