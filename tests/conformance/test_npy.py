"""arraysrc, arraysink and arrayconvert against NumPy, in both directions."""

import numpy as np
import pytest

FORMATS = {
    "u8": "u1",
    "i8": "i1",
    "u16": "u2",
    "i16": "i2",
    "u32": "u4",
    "i32": "i4",
    "u64": "u8",
    "i64": "i8",
    "f16": "f2",
    "f32": "f4",
    "f64": "f8",
    "cf32": "c8",
    "cf64": "c16",
}


def random_array(code, shape):
    """Random bits, so floats include NaNs and subnormal numbers."""
    size = np.dtype(code).itemsize * int(np.prod(shape))
    return np.frombuffer(np.random.default_rng(1).bytes(size), code).reshape(shape)


def assert_identical(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


@pytest.fixture
def through(launch, tmp_path):
    """Saves an array with NumPy, passes it along a line, and loads the result."""

    def run(array, middle="", version=None):
        with (tmp_path / "in.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        launch(f"arraysrc location=in.npy {middle} ! arraysink location=out.npy")
        return np.load(tmp_path / "out.npy")

    return run


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("byte_order", ["<", ">"])
@pytest.mark.parametrize("code", FORMATS.values())
def test_numpy_files_are_read(launch, tmp_path, code, byte_order, order):
    array = random_array(code, (5, 7, 3))
    stored = array.byteswap().view(">" + code) if byte_order == ">" else array
    np.save(tmp_path / "in.npy", np.asarray(stored, order=order))
    launch("arraysrc location=in.npy ! filesink location=out")
    assert (tmp_path / "out").read_bytes() == array.tobytes()


@pytest.mark.parametrize(("name", "code"), FORMATS.items())
def test_numpy_reads_our_files(launch, tmp_path, name, code):
    array = random_array(code, (5, 7, 3))
    array.tofile(tmp_path / "in")
    launch(
        f"arraysrc location=in format={name} shape=5x7x3 slab-axis=d1 slab-size=2"
        " ! arraysink location=out.npy"
    )
    assert_identical(np.load(tmp_path / "out.npy", mmap_mode="r"), array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_is_read(through, version):
    array = random_array("f4", (4, 6))
    assert_identical(through(array, version=version), array)


def test_bool_becomes_u8(through):
    array = random_array("u1", (9, 2)) > 100
    assert_identical(through(array), array.astype("u1"))


def test_a_single_number_gets_an_axis(through):
    assert_identical(through(np.array(2.5)), np.array([2.5]))


@pytest.mark.parametrize("code", ["i1", "i2", "i4", "f2"])
def test_split_pairs_come_back_as_they_were(through, code):
    array = np.asfortranarray(random_array(code, (3, 4, 9, 2)))
    settings = "split=true complex=true slab-axis=d1 slab-size=4"
    assert_identical(through(array, settings), array)


def test_float_pairs_become_complex(through):
    array = random_array("f4", (6, 2))
    assert_identical(through(array, "complex=true"), array.view("c8")[:, 0])


def test_unbounded_arrays_are_stacked(launch, tmp_path):
    launch(
        "arraytestsrc shape=3x0x2 length=11 slab-size=4 arrays=2 pattern=ramp"
        " ! arraysink location=out.npy"
    )
    expected = np.arange(132, dtype="f4").reshape(2, 3, 11, 2)
    assert_identical(np.load(tmp_path / "out.npy"), expected)


@pytest.mark.parametrize("name", ["i8", "u16", "i32", "f16", "f32", "cf32"])
def test_conversion_rounds_as_numpy_does(through, name):
    code = np.dtype(FORMATS[name])
    array = np.arange(-800_000, 800_000, 5.0)
    expected = array * 0.1
    if code.kind in "iu":
        expected = np.rint(expected).clip(np.iinfo(code).min, np.iinfo(code).max)
    with np.errstate(over="ignore"):
        expected = expected.astype(code)
    actual = through(array, f"! arrayconvert format={name} scale=0.1")
    assert_identical(actual, expected)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, []], dtype=object), "Python objects"),
        (np.zeros(3, dtype=[("x", "f4"), ("y", "i2")]), "structured"),
        (np.array(["abc"]), "<U3"),
        (np.zeros(2, dtype="datetime64[s]"), "<M8[s]"),
        (np.zeros((3, 0)), "empty"),
    ],
)
def test_other_arrays_are_refused(launch, tmp_path, array, cause):
    np.save(tmp_path / "in.npy", array)
    result = launch("arraysrc location=in.npy ! fakesink", check=False)
    assert result.returncode != 0
    assert cause in result.stderr
