"""Seeds that hdf5-maker.c and tiff-maker.c turn into files."""

import zlib
from pathlib import Path

import h5py
import numpy as np
from sowing import BETWEEN, launch, sow


def hdf5_type(dtype: np.dtype) -> str:
    if dtype.names:
        return ",".join(f"{name}:{hdf5_type(dtype[name])}" for name in dtype.names)
    if dtype.kind == "c":
        return f"r:f{dtype.itemsize // 2},i:f{dtype.itemsize // 2}"
    return {"b": "bool", "O": "text"}.get(dtype.kind, dtype.str[1:])


def hdf5_words(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [word for each in value for word in hdf5_words(each)]
    if isinstance(value, complex):
        return hdf5_words([value.real, value.imag])
    if isinstance(value, bytes):
        return hdf5_words(value.decode())
    return [value.replace("\n", " ") if isinstance(value, str) else f"{value:.14g}"]


def hdf5_line(path: str, value: object) -> str:
    array = np.asarray(value, object if isinstance(value, str) else None)
    shape = "x".join(map(str, array.shape))
    values = "|".join(hdf5_words(array.ravel()[:6].tolist()))
    return f"{path}\t{hdf5_type(array.dtype)}\t{shape}\t\t{values}\n"


def describe_hdf5(line: str, output: str) -> str:
    """What the line writes, in the words of hdf5-maker.c."""
    launch(line, output)
    with h5py.File("solutions.h5" if "solutions=" in line else output) as file:
        lines = [hdf5_line(f"/@{name}", each) for name, each in file.attrs.items()]
        file.visititems(
            lambda name, each: (
                lines.append(hdf5_line(name, each[()]))
                if isinstance(each, h5py.Dataset)
                else None
            )
        )
    return "".join(lines)


def sow_hdf5() -> None:
    sky = "skysimsrc content=visibility antennas=2 channels=2 dumps=2"
    sky += " phase-centre=141,40"
    uvh5 = describe_hdf5(f"{sky} ! uvh5sink", "a.uvh5")
    # Counts, history and the like are not read.
    unread = ("Header/N", "Header/history", "Header/lst", "Header/phase_center_app")
    rows = [row for row in uvh5.splitlines(True) if not row.startswith(unread)]
    bare = "".join(row for row in rows if "phase_center_" not in row)
    entry = '{"cat_id": 0, "cat_type": "sidereal", "cat_lon": 1, "cat_lat": 0.5}'
    old = "Header/phase_type; S6; ; ; phased\nHeader/x_orientation; text; ; ; east\n"
    old += "Header/phase_center_ra; f8; ; ; 1\nHeader/phase_center_dec; f4; ; ; 0.5\n"
    # Of two lines for one dataset, the first counts.
    days = "|".join(str(2460000 + day) for day in range(5))
    old = f"Header/time_array; f8; 6; ; {days}\n{old}"
    Path("sky.txt").write_text("SOURCE a 9.45 41\nFREQ 1.4e9 20 0 0 0\nENDSOURCE\n")
    solutions = describe_hdf5(
        f"{sky} sources=sky.txt ! calibrator sources=sky.txt gains=true "
        "jones-sources=1 solutions=solutions.h5 ! uvh5sink",
        "b.uvh5",
    )
    counts = "randomcatalogsrc box=9 count=30 ! paircount bins=lin:0:4:2 ! tablesink"
    packed = zlib.compress(bytes(range(8))).hex()
    snapshot = (
        "Header; group; ; ; \nHeader@BoxSize; f8; 3; ; 9\n"
        "Header@NumFilesPerSnapshot; i4; ; ; 1\n"
        "PartType1/Coordinates; f4; 4x3; 2x3,gzip; 1|2|3\n"
        "PartType1/Masses; >f8; 4; ; 1\nPartType1/Masses@scale_factor; f4; ; ; 2\n"
    )
    records = (
        "t; RA:f8,DEC:f4,Z:>u2,v:3*f4,ok:bool,id:S3; 3; 2,shuffle; 1|2\n"
        "t.__table_column_meta__; S30; 2; ; datatype:|- {name: RA, unit: deg}\n"
    )
    for name, reader, settings, body in [
        (
            "uvh5",
            "vissrc",
            "select-times=0:1; select-channels=1; slab-size=1",
            "".join(rows),
        ),
        (
            "uvh5-json",
            "vissrc",
            "",
            f"{bare}Header/phase_center_catalog/s; text; ; ; {entry}",
        ),
        (
            "uvh5-old",
            "vissrc",
            "",
            old + bare.replace("x2x4\t\t", "x1x2x4\t2x1x1x4,gzip\t"),
        ),
        ("offsets", "solutionsrc", "select-sources=a", solutions),
        ("jones", "solutionsrc", "part=jones; cadence=0", solutions),
        ("table", "npairs", "", describe_hdf5(counts, "a.h5")),
        (
            "array",
            "arraysrc",
            "region=1:,:2",
            "g/a; r:f4,i:f4; 3x4; 2x2,shuffle,gzip,checksum; 1|2\n"
            "g/a@_FillValue; f4; ; ; 1",
        ),
        ("lzf", "arraysrc", "slab-size=1", "a; u1; 2x12; 1x12,lzf,fill; #010102e00101"),
        ("gzip", "arraysrc", "", f"a; i2; 4; 4,gzip; #{packed}"),
        (
            "virtual",
            "arraysrc",
            "dataset=l",
            "a; f8; 4; external; 1\nv; virtual; 4; ; a\nl; link; ; ; v",
        ),
        ("snapshot", "catalogsrc", "dataset=PartType1", snapshot),
        ("records", "catalogsrc", "dataset=t; slab-size=2", records),
        (
            "columns",
            "catalogsrc",
            "",
            "x; f8; 2; ; 1\ny; i4; 2; ; 2\nz; u1; 2; ; 3\nx@unit; text; ; ; Mpc",
        ),
    ]:
        sow("hdf5", name, f"{reader}\n{settings}", body.replace("; ", "\t"))


def sow_tiff() -> None:
    def page(bits: int, more: str) -> str:
        tags = f"256 4 4; 257 4 3; 258 3 {bits}; 262 3 1; {more}".split("; ")
        return "\n".join(sorted(tags, key=lambda tag: int(tag.split()[0])))

    plain = bytes(range(96))
    packed = zlib.compress(bytes(512))
    strip = "273 4 8; 279 4 12"
    strips = page(16, "273 4 8 24; 278 4 2; 279 4 16 8; 339 3 2")
    tiles = "259 3 8; 277 3 2; 284 3 2; 322 4 16; 323 4 16; 324 4 8 0"
    shape = '{"shape": [2, 3, 4], "truncated": true}'
    for name, settings, pages, data in [
        (
            "pages",
            "region=:,1:\nMM",
            [strips, page(8, f"254 4 1; {strip}"), strips],
            plain,
        ),
        (
            "samples",
            "region=:,1:3,1\nII",
            [page(32, "273 4 8; 277 3 2; 279 4 96; 339 3 3")],
            plain,
        ),
        (
            "tiles",
            "slab-size=1\nII",
            [page(16, f"{tiles}; 325 4 {len(packed)} 0; 42113 2 7")],
            packed,
        ),
        ("bits", "\nMM", [page(12, "266 3 1; 273 4 8; 279 4 18")], plain),
        ("imagej", "\nMM", [page(8, f"270 2 ImageJ=1|images=3|; {strip}")], plain),
        ("tifffile", "\nII", [page(8, f"270 2 {shape}; {strip}")], plain),
    ]:
        sow("tiff", name, settings, "\n\n".join(pages).encode() + BETWEEN + data)
