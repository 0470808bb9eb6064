"""Binary files that are unusual, incomplete or damaged: the right value, or a cause."""

import gzip
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from false_claims import CLAIMS
from measure_limits import measure
from PIL import Image
from small_files import (
    leave_unwritten,
    patch,
    write_mask,
    write_uvfits,
    write_uvh5,
)
from test_image_files import native, numbers
from test_npy import assert_identical

IMAGE = numbers("i2", (20, 30))
COLUMNS = dict(zip("xyz", numbers("f8", (3, 40)), strict=True))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pack(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    Path(path).unlink()
    return f"{path}.gz"


def write_hdf5(path, **members):
    Path(path).parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(members)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_false_claim_is_refused_in_little_memory(name):
    source, cause = CLAIMS[name]()
    cost = measure(f"{source} ! fakesink")
    assert cost.status in (1, 255)
    assert cause in cost.message.partition("\n")[0]
    assert cost.megabytes < 100


@pytest.mark.parametrize(
    ("path", "write"),
    [
        ("a.npy", np.save),
        ("a.fits", fits.writeto),
        ("a.map", mrcfile.write),
        ("a.tif", tifffile.imwrite),
        ("a.h5", lambda path, image: write_hdf5(path, a=image)),
    ],
)
def test_a_gzipped_array_is_read(read, refusal, path, write):
    write(path, IMAGE)
    packed = Path(pack(path))
    assert_identical(read(f"arraysrc location={packed}"), IMAGE)
    packed.write_bytes(packed.read_bytes()[:-9])
    assert "cut short" in refusal(f"arraysrc location={packed}")


def write_after_user_block(path, image):
    with h5py.File(path, "w", userblock_size=1 << 20) as file:
        file["a"] = image


@pytest.mark.parametrize(
    ("path", "write"),
    [
        ("a.npy", np.save),
        ("a.fits", fits.writeto),
        ("a.map", mrcfile.write),
        ("b.map", lambda path, image: mrcfile.write(path, image.astype(">i2"))),
        ("a.tif", tifffile.imwrite),
        ("a.h5", write_after_user_block),
    ],
)
def test_a_large_gzipped_array_of_nearly_all_zeros_is_read(read, path, write):
    image = np.pad(IMAGE, ((1500, 0), (1500, 0)))
    write(path, image)
    assert_identical(read(f"arraysrc location={pack(path)}"), image)


@pytest.mark.parametrize(("room", "fits_in"), [(8 << 20, True), (7 << 20, False)])
def test_a_gzipped_file_needs_room_in_tmpdir(monkeypatch, room, fits_in):
    """A limit on file size stands in for the disk's."""
    Path("a.raw").write_bytes(bytes(8 << 20))
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", "scratch")
    line = f"arraysrc location={pack('a.raw')} format=u8 shape=8192x1024 ! fakesink"
    result = subprocess.run(
        ["gst-launch-1.0", *line.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode == 0) == fits_in
    assert fits_in or f"TMPDIR (scratch) has room for {room}" in result.stderr
    assert not any(Path("scratch").iterdir())


@pytest.mark.parametrize(
    ("path", "write", "source", "plane"),
    [
        ("a.uvfits", write_uvfits, "vissrc location=", ""),
        ("a.uvh5", write_uvh5, "vissrc location=", ""),
        ("a.fits", lambda: write_mask("a.fits"), "randomcatalogsrc count=9 mask=", ""),
    ],
)
def test_gzip_makes_no_difference(launch, path, write, source, plane):
    write()
    launch(f"{source}{path} ! arraysink location=plain.npy {plane}")
    launch(f"{source}{pack(path)} ! arraysink location=packed.npy {plane}")
    assert_identical(np.load("packed.npy"), np.load("plain.npy"))


@pytest.mark.parametrize(("bitpix", "scale"), [(-32, 1), (-64, 1), (16, 0.5), (32, 4)])
def test_uvfits_of_any_number_type(launch, bitpix, scale):
    write_uvfits(3, bitpix, scale)
    launch("vissrc location=a.uvfits ! uvh5sink location=b.uvh5")
    with h5py.File("b.uvh5") as file:
        assert list(file["Data/visdata"][:].real.flat) == list(scale * np.arange(12))
        times = file["Header/time_array"][:] - 2459000
    np.testing.assert_allclose(times, [0, 1e-4, 2e-4], atol=1e-8)


@pytest.mark.parametrize(
    ("settings", "times", "antennas", "channels"),
    [
        ("", range(43), range(4), range(6)),
        (
            "select-times=3:10 select-antennas=0,1,3 slab-size=4",
            range(3, 10),
            [0, 1, 3],
            range(6),
        ),
        (
            "select-times=1:6,18: select-channels=1:3,4",
            [*range(1, 6), *range(18, 43)],
            range(4),
            [1, 2, 4],
        ),
    ],
)
def test_a_uvh5_file_sorted_by_baseline_with_rows_missing(
    launch, settings, times, antennas, channels
):
    write_uvh5(43, 4, 6)
    random = np.random.default_rng(1)
    order = np.delete(np.arange(430).reshape(43, 10).T.ravel(), [50, 51, 100, 429])
    values = {
        "Data/visdata": random.random((430, 6, 1)).astype("c8"),
        "Data/nsamples": random.random((430, 6, 1), "f4"),
        "Data/flags": random.random((430, 6, 1)) < 0.3,
    }
    with h5py.File("a.uvh5", "r+") as file:
        pairs = [f"Header/ant_{n}_array" for n in (1, 2)]
        others = ["Header/time_array", "Header/integration_time", "Header/uvw_array"]
        columns = {name: file[name][:] for name in pairs + others}
        for name, array in (values | columns).items():
            del file[name]
            chunks = (7, *array.shape[1:])
            file.create_dataset(name, data=array[order], chunks=chunks, compression=1)
    launch(f"vissrc location=a.uvh5 {settings} ! uvh5sink location=b.uvh5")

    rows = np.sort(order)
    is_wanted = np.isin([columns[name][rows] for name in pairs], antennas).all(0)
    rows = rows[is_wanted & np.isin(rows // 10, times)]
    with h5py.File("b.uvh5") as file:
        for name, array in values.items():
            assert_identical(file[name][:], array[rows][:, channels])
        for name in pairs:
            assert list(file[name]) == list(columns[name][rows])


def test_a_big_endian_uvh5_file_with_filters(launch):
    write_uvh5()
    with h5py.File("a.uvh5") as plain, h5py.File("odd.uvh5", "w") as odd:
        for group in plain.values():
            for dataset in group.values():
                data = np.asarray(dataset)
                filters = {"compression": 1, "shuffle": True, "fletcher32": True}
                odd.create_dataset(
                    dataset.name,
                    data=data.astype(data.dtype.newbyteorder(">")),
                    **(filters if data.ndim > 0 else {}),
                )
    for name in "a", "odd":
        launch(f"vissrc location={name}.uvh5 ! arraysink location={name}.npy")
    assert_identical(np.load("odd.npy"), np.load("a.npy"))


@pytest.mark.parametrize(
    "filters",
    [
        {"scaleoffset": 0},
        {"scaleoffset": 0, "compression": "lzf"},
        {"scaleoffset": 0, "compression": "gzip", "shuffle": True},
        {"compression": "szip"},
        {"fletcher32": True},
    ],
)
def test_other_hdf5_filters(read, filters):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=IMAGE, chunks=(8, 16), **filters)
    assert_identical(read("arraysrc location=a.h5"), IMAGE)


def test_a_packed_table_with_texts_of_any_length(read):
    kinds = [("name", h5py.string_dtype()), *((name, ">f8") for name in COLUMNS)]
    rows = np.array([("a", *row) for row in zip(*COLUMNS.values(), strict=True)], kinds)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=rows, compression="gzip")
    assert_identical(read("catalogsrc location=a.h5", "plane=z"), COLUMNS["z"])


@pytest.mark.parametrize(
    ("filters", "chunk", "mask"),
    [
        ({"compression": "gzip"}, zlib.compress(b"abc"), 0),
        ({"compression": "gzip"}, zlib.compress(bytes(4 << 20))[:-9], 0),
        ({"compression": "gzip"}, b"abc", 1),
        ({"compression": "gzip", "shuffle": True}, zlib.compress(b"abc"), 0),
        ({"compression": "lzf"}, b"\2abc", 0),
        ({"compression": "lzf"}, b"\xff\xff\xff", 0),
        ({"fletcher32": True}, b"ab", 0),
        ({"shuffle": True}, b"abc", 0),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("element", ["arraysrc", "catalogsrc"])
def test_a_damaged_chunk_is_named(refusal, element, filters, chunk, mask):
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset(
            "a", (1 << 18, 3), "f8", chunks=(1 << 18, 3), **filters
        )
        data.id.write_direct_chunk((0, 0), chunk, mask)
    assert "chunk of /a at 0,0" in refusal(f"{element} location=a.h5")


def test_a_short_chunk_without_filters_is_refused(refusal):
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset("a", (4, 30), "f8", chunks=(2, 30), fillvalue=1)
        data.id.write_direct_chunk((2, 0), b"abc")
    assert "chunk of /a is damaged" in refusal("arraysrc location=a.h5")


def test_a_damaged_chunk_of_visibilities_is_named(refusal):
    write_uvh5(compression="lzf", chunks=(6, 4, 1))
    with h5py.File("a.uvh5", "r+") as file:
        file["Data/nsamples"].id.write_direct_chunk((6, 0, 0), b"\2abc")
    assert "chunk of /Data/nsamples at 6,0,0" in refusal("vissrc location=a.uvh5")


def test_rows_that_were_never_written(read, refusal):
    write_hdf5("a.h5", w=[1.0], **COLUMNS)
    leave_unwritten("a.h5", "w", (40,), fillvalue=2)
    assert list(read("catalogsrc location=a.h5", "plane=w")) == [2] * 40
    with h5py.File("a.h5", "r+") as file:
        del file["z"]
        file.create_dataset("z", (40,), "f8", chunks=(10,))[:10] = 1
    assert "3 of the 4 chunks of /z" in refusal("catalogsrc location=a.h5")
    found = read("arraysrc location=a.h5 dataset=z", warning="3 of the 4 chunks")
    assert list(found) == [1] * 10 + [0] * 30


def test_external_links_are_followed_or_named(read, refusal):
    write_hdf5("in/far.h5", w=COLUMNS["y"])
    write_hdf5("in/a.h5", w=h5py.ExternalLink("far.h5", "/w"), **COLUMNS)
    lines = "catalogsrc location=in/a.h5", "arraysrc location=in/a.h5 dataset=w"
    assert_identical(read(lines[0], "plane=w"), COLUMNS["y"])
    assert_identical(read(lines[1]), COLUMNS["y"])
    Path("in/far.h5").unlink()
    for line in lines:
        assert "far.h5" in refusal(line)


@pytest.mark.parametrize("loss", ["file", "dataset", "rows"])
@pytest.mark.parametrize("element", ["arraysrc", "catalogsrc"])
def test_a_virtual_dataset_needs_its_sources(read, refusal, element, loss):
    rows = numbers("f8", (2, 10, 3))
    Path("in").mkdir()
    layout = h5py.VirtualLayout((20, 3), "f8")
    for i in range(2):
        with h5py.File(f"in/{i}%.h5", "w") as file:
            file.create_dataset("a", data=rows[i], compression="lzf")
        layout[10 * i : 10 * i + 10] = h5py.VirtualSource(f"{i}%%.h5", "a", (10, 3))[:]
    with h5py.File("in/a.h5", "w") as file:
        file.create_virtual_dataset("a", layout)
    found = read(f"{element} location=in/a.h5")
    assert_identical(found.reshape(20, -1)[:, 0], rows[..., 0].ravel())

    with h5py.File("in/1%.h5", "w") as file:
        if loss == "rows":
            file["a"] = rows[1, :5]
    if loss == "file":
        Path("in/1%.h5").unlink()
    assert "1%.h5" in refusal(f"{element} location=in/a.h5")


def test_external_storage_must_be_whole(read, refusal):
    Path("a.bin").write_bytes(b"head" + IMAGE.tobytes())
    with h5py.File("a.h5", "w") as file:
        file.create_dataset(
            "a", IMAGE.shape, "i2", external=[("a.bin", 4, h5py.h5f.UNLIMITED)]
        )
    assert_identical(read("arraysrc location=a.h5"), IMAGE)
    Path("a.bin").write_bytes(IMAGE.tobytes())
    assert "a.bin" in refusal("arraysrc location=a.h5")


def write_virtual(source):
    space = h5py.h5s.create_simple((40,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab(
        (0,), (h5py.h5s.UNLIMITED if "%b" in source else 1,), (40,), (40,)
    )
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, source.encode(), b"z", h5py.h5s.create_simple((40,)))
    with h5py.File("a.h5", "r+") as file:
        h5py.h5d.create(file.id, b"z", h5py.h5t.IEEE_F64LE, space, creation)


@pytest.mark.parametrize("way", ["link", "chain", "virtual", "pattern", "storage"])
def test_the_source_of_a_dataset_is_no_output(launch, read, way):
    write_hdf5("0.h5", z=COLUMNS["z"])
    write_hdf5("a.h5", x=COLUMNS["x"], y=COLUMNS["y"])
    if way in ("virtual", "pattern"):
        write_virtual("0.h5" if way == "virtual" else "%b.h5")
    with h5py.File("a.h5", "r+") as file:
        if way == "storage":
            Path("0.h5").write_bytes(COLUMNS["z"].tobytes())
            file.create_dataset("z", (40,), "f8", external=[("0.h5", 0, 320)])
        elif way in ("link", "chain"):
            file["z"] = h5py.ExternalLink("0.h5", "z")
    if way == "chain":
        Path("0.h5").rename("1.h5")
        write_hdf5("0.h5", z=h5py.ExternalLink("1.h5", "z"))
    before = Path("0.h5").read_bytes()
    assert_identical(read("arraysrc location=a.h5 dataset=z"), COLUMNS["z"])
    for source in "arraysrc dataset=z", "catalogsrc":
        result = launch(f"{source} location=a.h5 ! arraysink location=0.h5", False)
        assert result.returncode != 0
        assert "0.h5" in result.stderr
        assert Path("0.h5").read_bytes() == before


def test_an_unused_link_is_an_input_too(launch):
    write_hdf5("0.h5", vx=COLUMNS["x"])
    write_hdf5("a.h5", vx=h5py.ExternalLink("0.h5", "vx"), **COLUMNS)
    result = launch("catalogsrc location=a.h5 ! tablesink location=0.h5", False)
    assert result.returncode != 0
    assert "0.h5" in result.stderr


@pytest.mark.parametrize("source", ["arraysrc dataset=z", "catalogsrc"])
def test_a_virtual_dataset_hides_no_unwritten_chunk(refusal, source):
    with h5py.File("0.h5", "w") as file:
        file.create_dataset("z", (40,), "f8", chunks=(10,))[:10] = 1
    write_hdf5("a.h5", x=COLUMNS["x"], y=COLUMNS["y"])
    write_virtual("0.h5")
    assert "3 of the 4 chunks" in refusal(f"{source} location=a.h5")


@pytest.mark.parametrize("way", ["fixed", "endless", "pattern"])
@pytest.mark.parametrize(("n_sources", "fill"), [(2, None), (1, None), (1, 7.0)])
def test_a_gap_in_a_virtual_dataset(read, refusal, way, n_sources, fill):
    endless = h5py.h5s.UNLIMITED
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if fill:
        creation.set_fill_value(np.array(fill))
    space = h5py.h5s.create_simple((2, 3), (endless, 3))
    for i in range(2):
        is_there = i >= 2 - n_sources
        if is_there or way == "endless":
            with h5py.File(f"{i}-0.h5", "w") as file:
                file.create_dataset("a", data=np.ones((int(is_there), 3)))
        part = h5py.h5s.create_simple((1, 3), (endless, 3))
        if way == "endless":
            part.select_hyperslab((0, 0), (endless, 1), (1, 1), (1, 3))
        count = 1 if way == "fixed" else endless
        space.select_hyperslab((i, 0), (count, 1), (2, 1), (1, 3))
        name = f"{i}-%b.h5" if way == "pattern" else f"{i}-0.h5"
        if is_there or way != "fixed":
            creation.set_virtual(space, name.encode(), b"a", part)
    with h5py.File("a.h5", "w") as file:
        h5py.h5d.create(file.id, b"a", h5py.h5t.IEEE_F64LE, space, creation)

    first = 1 if n_sources == 2 else fill or 0
    gap = None if first else "3 of the 6 numbers"
    found = read("arraysrc location=a.h5", warning=gap)
    assert found.tolist() == [[first] * 3, [1] * 3]
    if gap:
        assert gap in refusal("catalogsrc location=a.h5")
    else:
        assert read("catalogsrc location=a.h5", "plane=x").tolist() == [first, 1]


def test_weights_that_are_texts_are_not_passed_over(read, refusal):
    write_hdf5("a.h5", weight=[b"1.5"] * 40, **COLUMNS)
    assert "weight" in refusal("catalogsrc location=a.h5")
    write_hdf5("a.h5", name=[b"NGC"] * 3, **COLUMNS)
    assert_identical(read("catalogsrc location=a.h5", "plane=z"), COLUMNS["z"])


def spoil(path, name):
    """Gives a new dataset a version of layout that no HDF5 knows."""
    with h5py.File(path, "r+") as file:
        place = file.create_dataset(name, data=np.ones(40)).id.get_offset()
    layout = struct.pack("<BBQQ", 3, 1, place, 320)
    patch(path, Path(path).read_bytes().index(layout), b"\x63")


@pytest.mark.parametrize(
    ("others", "source", "cause"),
    [
        (COLUMNS, "catalogsrc", "too new"),
        ({"g/a": np.ones((40, 3))}, "catalogsrc", "too new"),
        ({}, "catalogsrc", "too new"),
        ({}, "arraysrc", "too new"),
        ({"thumb": IMAGE}, "arraysrc dataset=weight", "too new"),
        ({"thumb": IMAGE}, "arraysrc", "several"),
    ],
)
def test_a_dataset_that_cannot_be_opened_is_not_absent(refusal, others, source, cause):
    write_hdf5("a.h5", **others)
    spoil("a.h5", "weight")
    said = refusal(f"{source} location=a.h5")
    assert cause in said
    assert "weight" in said


def test_what_cannot_be_opened_elsewhere_does_no_harm(read):
    write_hdf5("a.h5", **COLUMNS)
    spoil("a.h5", "other/weight")
    assert_identical(read("catalogsrc location=a.h5", "plane=z"), COLUMNS["z"])
    assert_identical(read("arraysrc location=a.h5 dataset=z"), COLUMNS["z"])


def test_a_group_that_cannot_be_opened_is_not_absent(refusal):
    write_uvh5()
    with h5py.File("a.uvh5", "r+") as file:
        file["Header/phase_center_catalog"] = h5py.ExternalLink("far.h5", "/")
    assert "far.h5" in refusal("vissrc location=a.uvh5")
    write_hdf5("a.h5", g=h5py.ExternalLink("far.h5", "/"), **COLUMNS)
    assert "far.h5" in refusal("catalogsrc location=a.h5 dataset=g/a")


def test_packed_hdf5_numbers_draw_a_warning(read):
    write_hdf5("a.h5", **COLUMNS)
    with h5py.File("a.h5", "r+") as file:
        file["x"].attrs.update(scale_factor=1.0, add_offset=0)
        file["y"].attrs["scale_factor"] = 0.5
    read("arraysrc location=a.h5 dataset=x")
    for source in "arraysrc dataset=y", "catalogsrc":
        read(f"{source} location=a.h5", warning="scale_factor")


@pytest.mark.parametrize(
    ("kind", "offset"),
    [("RICE_1", 7), ("PLIO_1", 7), ("GZIP_1", 3), ("GZIP_2", 60), ("HCOMPRESS_1", 13)],
)
def test_a_damaged_fits_tile_is_named(refusal, kind, offset):
    fits.CompImageHDU(IMAGE, compression_type=kind, tile_shape=(20, 30)).writeto("a.fz")
    patch("a.fz", 5760 + offset, b"\x7f")
    assert "tile 1 is damaged" in refusal("arraysrc location=a.fz")


@pytest.mark.parametrize("code", ["i2", "u8", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_big_endian_packed_tiles_of_a_bigtiff(read, code, planar):
    array = numbers(code, (2, 40, 50) if planar == "separate" else (40, 50, 2))
    tifffile.imwrite(
        "a.tif",
        array,
        byteorder=">",
        bigtiff=True,
        tile=(16, 32),
        compression="zlib",
        predictor=code == "i2",
        photometric="minisblack",
        planarconfig=planar,
    )
    assert_identical(read("arraysrc location=a.tif"), array)


def test_a_tiff_stack_with_one_directory_is_read(read):
    stack = numbers("u2", (2, 5, 20, 30))
    tifffile.imwrite("a.tif", stack, truncate=True, photometric="minisblack")
    assert_identical(read("arraysrc location=a.tif"), stack.reshape(10, 20, 30))


def test_a_tiff_with_room_for_more_pages_draws_a_warning(read):
    image = numbers("u2", (300, 300))
    tifffile.imwrite("a.tif", image)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes() + 2 * image.tobytes())
    assert_identical(read("arraysrc location=a.tif", warning="more"), image)


def test_a_tiff_strip_that_was_never_written_draws_a_warning(read):
    tifffile.imwrite("a.tif", IMAGE, rowsperstrip=10, compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        tag = file.pages.first.tags["StripByteCounts"]
        tag.overwrite((tag.value[0], 0))
    found = read("arraysrc location=a.tif", warning="never written")
    assert_identical(found, np.concatenate([IMAGE[:10], 0 * IMAGE[10:]]))


def test_a_damaged_jpeg_strip_is_refused(refusal):
    image = Image.fromarray(numbers("u1", (64, 64)))
    image.save("a.tif", compression="jpeg")
    with tifffile.TiffFile("a.tif") as file:
        start = file.pages.first.dataoffsets[0]
    patch("a.tif", start + 200, b"\xff\xd9")
    assert "JPEG" in refusal("arraysrc location=a.tif")


@pytest.mark.parametrize("code", ["i1", ">i2", ">f2", ">f4", ">c8"])
def test_an_mrc_file_that_breaks_every_rule_it_can(read, code):
    volume = numbers(code, (3, 4, 5))
    with mrcfile.new("a.mrc") as file:
        file.set_data(volume)
        file.set_extended_header(np.zeros(77, "V1"))
    patch("a.mrc", 64, bytes(12))
    patch("a.mrc", 104, bytes(8))
    patch("a.mrc", 208, b"\0\0\0\0DA\0\0" + struct.pack("<fi", -1, 999))
    Path("a.mrc").write_bytes(Path("a.mrc").read_bytes() + b"more")
    found = read("arraysrc location=a.mrc", warning="4 bytes follow")
    assert_identical(found, native(volume))
