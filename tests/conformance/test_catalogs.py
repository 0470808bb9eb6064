"""catalogsrc against NumPy, astropy and h5py, on real files and on theirs."""

import gzip
import re

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from scipy.io import FortranFile

PLANE_ALIGNMENT = 256
N_ROWS = 40_001


@pytest.fixture
def read(launch, tmp_path):
    """Gives the planes that catalogsrc sends, by the roles that it announces."""

    def run(location, settings=""):
        said = launch(
            f"catalogsrc location='{location}' {settings} ! filesink location=out"
        ).stdout
        n_rows, columns = re.search(r": (\d+) .*, columns (.*)", said).groups()
        planes, offset = {}, 0
        for role in re.findall(r"(?:^|,)([a-z]+)=", columns):
            code = "i4" if role == "region" else "f8"
            planes[role] = np.fromfile(tmp_path / "out", code, int(n_rows), "", offset)
            offset += -(-planes[role].nbytes // PLANE_ALIGNMENT) * PLANE_ALIGNMENT
        return planes

    return run


def assert_holds(planes, **expected):
    assert list(planes) == list(expected)
    for role, values in expected.items():
        np.testing.assert_array_equal(planes[role], np.asarray(values, "f8"), role)


@pytest.fixture
def survey():
    random = np.random.default_rng(1)
    return Table(
        {
            "NAME": [f"NGC {i}" for i in range(N_ROWS)],
            "Z": random.uniform(0, 1, N_ROWS).astype("f4"),
            "POS": random.normal(size=(N_ROWS, 3)),
            "RA": random.uniform(0, 360, N_ROWS),
            "GOOD": random.uniform(size=N_ROWS) < 0.7,
            "DEC": random.uniform(-90, 90, N_ROWS),
            "W_FKP": random.uniform(size=N_ROWS).astype("f4"),
            "W_CP": random.integers(1, 2**16, N_ROWS).astype("u2"),
            "MASK": random.integers(0, 2**40, N_ROWS).astype("u8"),
        }
    )


@pytest.mark.parametrize(
    ("name", "settings", "roles"),
    [
        ("gadget_sim_100_256_wall.dat", "", "x y z"),
        ("pycorr_data_1.txt", "", "x y z - - w"),
        ("pycorr_data_1.txt", "columns=x,y,z,-,-,w", "x y z - - w"),
        ("pycorr_randoms_1.txt", "", "x y z w"),
        ("Mr19_mock_first10000.rdcz.dat", "columns=ra,dec,cz", "ra dec cz"),
    ],
)
def test_real_text(read, data, name, settings, roles):
    path = data / "catalogs" / name
    expected = dict(zip(roles.split(), np.loadtxt(path).T, strict=True))
    expected.pop("-", None)
    assert_holds(read(path, settings), **expected)


def test_only_the_real_survey_looks_like_angles(launch, data, tmp_path):
    for name, warns in (
        ("Mr19_mock_first10000.rdcz", True),
        ("gadget_sim_100_256_wall", False),
    ):
        np.save(tmp_path / "in.npy", np.loadtxt(data / f"catalogs/{name}.dat"))
        run = launch("catalogsrc location=in.npy ! fakesink")
        assert ("look like angles" in run.stdout + run.stderr) == warns


def test_real_fits(read, data):
    path = data / "catalogs/sdss_dr7_test_data.fits"
    rows = fits.getdata(path)
    assert_holds(
        read(path), ra=rows["ra"], dec=rows["dec"], redshift=rows["z"], w=rows["weight"]
    )


def test_real_fast_food(read, data):
    path = data / "catalogs/Mr19_mock_northonly.rdcz.ff"
    with FortranFile(path) as file:
        for _ in range(3):
            file.read_ints()
        expected = {role: file.read_reals() for role in ("ra", "dec", "cz", "w")}
    assert len(expected["ra"]) == 84_383
    assert_holds(read(path, "columns=ra,dec,cz,w"), **expected)


def write_group(table, path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["notes/cosmology"] = "Planck"
        for name in table.colnames[1:]:
            file.create_dataset(f"galaxies/{name}", data=table[name], compression="lzf")


def write_gzipped_fits(table, path):
    table.write(path, format="fits")
    path.write_bytes(gzip.compress(path.read_bytes(), 1))


def write_npy(table, path, dtype):
    with path.open("wb") as file:
        np.save(file, table.as_array().astype(dtype))


WRITERS = {
    "fits": lambda table, path: table.write(path, format="fits"),
    "gzipped fits": write_gzipped_fits,
    "compound": lambda table, path: table.write(
        str(path), format="hdf5", path="a/b", compression=True, serialize_meta=True
    ),
    "group": write_group,
    "npy": lambda table, path: write_npy(table, path, table.dtype.newbyteorder(">")),
    "padded npy": lambda table, path: write_npy(
        table, path, np.dtype(table.dtype.descr, align=True)
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_named_columns_and_expressions(read, tmp_path, survey, writer):
    WRITERS[writer](survey, tmp_path / "in")
    assert_holds(
        read("in", "columns=ra=ra,dec=dec,z=z,region=w_cp"),
        ra=survey["RA"],
        dec=survey["DEC"],
        redshift=survey["Z"],
        region=survey["W_CP"],
    )

    kept = survey[survey["GOOD"] & (survey["MASK"] & 4 == 0)]
    assert_holds(
        read(
            "in",
            "columns='x=POS[2],y=pos[0]*180/pi,z=mask' where='good && mask&4==0' "
            "weight='W_FKP*(W_CP+Z-1)'",
        ),
        x=kept["POS"][:, 2],
        y=kept["POS"][:, 0] * 180 / np.pi,
        z=kept["MASK"],
        w=kept["W_FKP"] * (kept["W_CP"].astype("f8") + kept["Z"] - 1),
    )


@pytest.mark.parametrize(
    "form", ["csv", "ecsv", "tab", "basic", "commented_header", "fixed_width_two_line"]
)
def test_astropy_text(read, tmp_path, survey, form):
    table = survey["NAME", "RA", "GOOD", "DEC"]
    if form == "fixed_width_two_line":
        del table["NAME"]
    table.write(tmp_path / "in", format=f"ascii.{form}")
    kept = table[table["GOOD"]]
    assert_holds(read("in", "where=good"), ra=kept["RA"], dec=kept["DEC"])


def write_with_meta(table, path, form, **options):
    if form == "hdf5":
        options.update(path="galaxies", serialize_meta=True)
    table.write(str(path), format=form, **options)


@pytest.mark.parametrize("form", ["fits", "ascii.ecsv", "hdf5"])
def test_masked_values_are_missing(read, launch, tmp_path, form):
    table = Table({"ra": MaskedColumn([1.0, 2.0], mask=[0, 1]), "dec": [3.0, 4.0]})
    write_with_meta(table, tmp_path / "in", form, serialize_method="data_mask")
    assert_holds(read("in", "where='isfinite(ra)'"), ra=[1], dec=[3])
    said = launch("catalogsrc location=in ! fakesink", check=False).stderr
    assert "column 1 (ra) is masked" in said


@pytest.mark.parametrize("unit", ["rad", np.bytes_("radians")])
def test_hdf5_unit_attribute(read, tmp_path, unit):
    with h5py.File(tmp_path / "in", "w") as file:
        file.create_dataset("ra", data=[0.5]).attrs["units"] = unit
        file.create_dataset("dec", data=[0.25]).attrs["unit"] = 1.0
    assert_holds(read("in"), ra=[0.5 * 180 / np.pi], dec=[0.25])


@pytest.mark.parametrize("form", ["fits", "ascii.ecsv", "hdf5"])
def test_radians_become_degrees(read, tmp_path, form):
    table = Table({"ra": [0.5, 6.0], "dec": [-1.5, 80.0]}, units=["rad", "deg"])
    write_with_meta(table, tmp_path / "in", form)
    assert_holds(read("in"), ra=table["ra"].value * 180 / np.pi, dec=table["dec"].value)


def test_fits_columns_of_every_kind(read, launch, tmp_path):
    table = fits.BinTableHDU.from_columns(
        [
            fits.Column("bits", "11X", array=np.ones((3, 11), bool)),
            fits.Column("heap", "PJ()", array=[[1], [2, 3], []]),
            fits.Column("wide", "QD()", array=[[1.0], [2.0, 3.0], []]),
            fits.Column("pair", "M", array=[1j, 2, 3]),
            fits.Column("words", "12A", dim="(4,3)", array=[["a", "b", "c"]] * 3),
            fits.Column("x", "I", array=[-7, 0, 300]),
            fits.Column("y", "J", null=-99, array=[5, -99, 6]),
            fits.Column("z", "B", array=[0, 128, 255]),
        ],
        name="GALAXIES",
    )
    table.header.update(TSCAL6=0.25, TZERO6=100)
    other = fits.table_to_hdu(Table({"a": [1]}))
    fits.HDUList([fits.PrimaryHDU(np.ones(3)), other, table]).writeto(tmp_path / "in")
    rows = fits.getdata(tmp_path / "in", 2)[[0, 2]]
    assert_holds(
        read("in", "hdu=galaxies where='isfinite(y)'"),
        x=rows["x"],
        y=rows["y"],
        z=rows["z"],
    )
    said = launch("catalogsrc location=in hdu=2 ! fakesink", check=False).stderr
    assert "in, row 2: column 7 (y) holds nan or a null" in said


def test_fits_ascii_table(read, tmp_path, survey):
    fits.TableHDU.from_columns(
        [
            fits.Column("name", "A9", array=survey["NAME"]),
            fits.Column("ra", "D25.17", array=survey["RA"]),
            fits.Column("dec", "F9.4", array=survey["DEC"]),
            fits.Column("cz", "I6", array=survey["W_CP"].astype("i4")),
        ]
    ).writeto(tmp_path / "in")
    rows = fits.getdata(tmp_path / "in")
    assert_holds(read("in"), ra=rows["ra"], dec=rows["dec"], cz=rows["cz"])


@pytest.mark.parametrize("is_column_first", [False, True])
@pytest.mark.parametrize("code", ["<f8", ">f4", "<f2", ">i2"])
@pytest.mark.parametrize("form", ["C", "F", "hdf5"])
def test_plain_arrays(read, tmp_path, form, code, is_column_first):
    columns = np.random.default_rng(2).normal(0, 99, (4, N_ROWS)).astype(code)
    array = columns if is_column_first else columns.T
    if form == "hdf5":
        with h5py.File(tmp_path / "in.npy", "w") as file:
            file.create_dataset("points", data=array, chunks=True)
    else:
        np.save(tmp_path / "in.npy", np.asarray(array, order=form))
    assert_holds(read("in.npy"), **dict(zip("xyzw", columns, strict=True)))


def test_hdf5_snapshot_in_parts(read, launch, tmp_path):
    parts = np.random.default_rng(3).uniform(0, 50, (11, 100, 3)).astype("f4")
    for index, positions in enumerate(parts):
        with h5py.File(tmp_path / f"snap.{index}.hdf5", "w") as file:
            file.create_group("Header").attrs.update(
                BoxSize=50.0, NumFilesPerSnapshot=len(parts)
            )
            file["PartType1/Coordinates"] = positions
            file["PartType1/ParticleIDs"] = np.arange(100)
    x, y, z = np.concatenate(parts).T
    for location in ("snap", "snap.0.hdf5", "snap.*.hdf5"):
        assert_holds(read(location), x=x, y=y, z=z)
    assert (
        "box-size=(double)50" in launch("-v catalogsrc location=snap ! fakesink").stdout
    )


@pytest.mark.parametrize("where", ["", "where=x>0"])
def test_hdf5_parts_without_the_type(read, launch, tmp_path, where):
    stars = {1: [[1.0, 2, 3]], 3: [[4.0, 5, 6]]}
    for index in range(5):
        with h5py.File(tmp_path / f"snap.{index}.hdf5", "w") as file:
            file.create_group("Header").attrs.update(BoxSize=9.0, NumFilesPerSnapshot=5)
            file["PartType1/Coordinates"] = np.ones((2, 3))
            if index in stars:
                file["PartType4/Coordinates"] = stars[index]
            elif index == 2:
                file.create_group("PartType4")
    planes = read("snap", f"dataset=PartType4 {where}")
    assert_holds(planes, x=[1, 4], y=[2, 5], z=[3, 6])
    run = launch(
        f"catalogsrc location=snap dataset=Stars {where} ! fakesink", check=False
    )
    assert "dataset=Stars is not in snap.0.hdf5, which has: /PartType1" in run.stderr
