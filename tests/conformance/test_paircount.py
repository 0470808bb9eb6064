"""paircount on real catalogues, against tables that Corrfunc made in float64."""

import numpy as np
import pytest

GADGET = "gadget_sim_100_256_wall.dat columns=x,y,z"
MR19 = "Mr19_mock_northonly.rdcz.ff columns=ra,dec,cz,w"
MR19_TEXT = "Mr19_mock_first10000.rdcz.dat columns=ra,dec,cz"
DATA = "pycorr_data_1.txt columns=x,y,z,-,-,w"
RANDOMS = "pycorr_randoms_1.txt columns=x,y,z,w"
SDSS = "sdss_dr7_test_data.fits"

MU = "mode=s-mu bins2=lin:0:1:10"
PI_20 = "mode=rp-pi bins2=lin:0:20:20"
PI_40 = "mode=rp-pi bins2=lin:0:40:40"

# The table, the catalogue on sink, the one on reference, and the settings.
CASES = [
    ("gadget_r_open", GADGET, None, "bins=log:0.1:25:20"),
    ("gadget_r_periodic_halfbox", GADGET, None, "bins=lin:0:49:49 box=100"),
    ("gadget_r_periodic_log", GADGET, None, "bins=log:0.1:25:20 box=100"),
    ("gadget_rppi_periodic", GADGET, None, f"{PI_20} bins=log:0.1:20:10 box=100"),
    ("gadget_smu_periodic", GADGET, None, f"{MU} bins=lin:1:31:15 box=100"),
    ("mr19_r_weighted", MR19, None, "bins=log:0.1:25:14"),
    ("mr19_rppi_weighted", MR19, None, f"{PI_40} bins=log:0.1:25:14"),
    ("mr19_smu_weighted", MR19, None, f"{MU} bins=log:0.1:25:14"),
    ("mr19_theta_weighted", MR19, None, "mode=theta bins=log:0.01:10:20"),
    ("mr19text_r", MR19_TEXT, None, "bins=log:0.1:25:14"),
    ("pycorr_r_DD", DATA, None, "bins=lin:1:41:20"),
    ("pycorr_r_DR", DATA, RANDOMS, "bins=lin:1:41:20"),
    ("pycorr_r_RR", RANDOMS, None, "bins=lin:1:41:20"),
    ("pycorr_smu_DD", DATA, None, f"{MU} bins=lin:1:41:10"),
    ("pycorr_smu_DR", DATA, RANDOMS, f"{MU} bins=lin:1:41:10"),
    ("pycorr_smu_RR", RANDOMS, None, f"{MU} bins=lin:1:41:10"),
    ("sdss_r", SDSS, None, "bins=lin:1:101:50 omega-m=0.315"),
    ("sdss_rppi", SDSS, None, f"{PI_20} bins=log:0.1:30:10 omega-m=0.315"),
    ("sdss_smu", SDSS, None, f"{MU} bins=lin:1:101:20 omega-m=0.315"),
    ("sdss_theta", SDSS, None, "mode=theta bins=log:0.01:10:20"),
    ("sdss_theta_wide", SDSS, None, "mode=theta bins=lin:1:121:24"),
]

# Corrfunc pairs each point with itself when the first edge is 0.
SELF_PAIRS = {"gadget_r_periodic_halfbox": 7660}


def line_for(case, folder, output):
    """The launch line of a row of CASES, whose catalogues are in the folder."""
    _, sink, reference, settings = case
    line = f"paircount name=p {settings} ! tablesink location='{output}'"
    for catalog, pad in ((sink, "sink"), (reference, "reference")):
        if catalog is not None:
            line += f" catalogsrc location='{folder}'/{catalog} ! p.{pad}"
    return line


def read_table(path):
    """The columns of a text table, by the names on its last # line."""
    header = [line for line in path.read_text().splitlines() if line.startswith("#")]
    rows = np.loadtxt(path, ndmin=2)
    return dict(zip(header[-1].split()[1:], rows.T, strict=True))


def compare(case, folder, output):
    """Checks what the case's launch line wrote."""
    name, _, reference, _ = case
    actual = read_table(output)
    expected = read_table(folder / "expected" / f"{name}.txt")
    times_counted = 2 if reference is None else 1

    expected["npairs"][0] -= SELF_PAIRS.get(name, 0)
    expected.setdefault("wsum", expected["npairs"])
    assert list(actual) == list(expected)
    np.testing.assert_array_equal(
        actual.pop("npairs"), expected["npairs"] / times_counted
    )
    np.testing.assert_allclose(
        actual.pop("wsum"), expected["wsum"] / times_counted, rtol=1e-10
    )
    for column, edges in actual.items():
        np.testing.assert_allclose(edges, expected[column], rtol=1e-14)


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_counts_equal_corrfunc(case, data, launch, tmp_path):
    output = tmp_path / "counts.txt"
    launch(line_for(case, data / "catalogs", output))
    compare(case, data / "catalogs", output)


def test_every_table_has_a_case(data):
    tables = sorted(path.stem for path in (data / "catalogs/expected").glob("*.txt"))
    assert tables == sorted(case[0] for case in CASES)
