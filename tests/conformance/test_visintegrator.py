"""visintegrator phases and averages real files as pyuvdata does."""

import numpy as np
import pytest
from pyuvdata import UVData

pytestmark = pytest.mark.filterwarnings("ignore")


def test_a_drift_scan_is_phased_and_averaged(data, launch, tmp_path):
    theirs = UVData.from_file(data / "radio/zen.2458098.45361.HH_downselected.uvh5")
    theirs.flag_array[:] = False
    theirs.set_uvws_from_antenna_positions()
    theirs.write_uvh5(tmp_path / "in.uvh5")
    cadence_s = 5 * theirs.integration_time[0]

    launch(
        f"vissrc location=in.uvh5 ! visintegrator cadence-s={cadence_s} max-loss=1 "
        "phase-centre=25,-28 ! uvh5sink location=out.uvh5"
    )
    ours = UVData.from_file(tmp_path / "out.uvh5")
    theirs.phase(ra=np.radians(25), dec=np.radians(-28), cat_name="field")
    theirs.downsample_in_time(n_times_to_avg=5)
    for uv in (ours, theirs):
        uv.reorder_blts("baseline", minor_order="time")

    np.testing.assert_array_equal(ours.baseline_array, theirs.baseline_array)
    np.testing.assert_allclose(ours.time_array, theirs.time_array, rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours.integration_time, theirs.integration_time)
    np.testing.assert_allclose(ours.uvw_array, theirs.uvw_array, atol=2e-3)
    np.testing.assert_allclose(ours.data_array, theirs.data_array, rtol=5e-3, atol=1e-6)


def test_baselines_that_come_and_go_keep_their_weighted_sum(data, launch, tmp_path):
    sums = []
    for stage in ("identity", "visintegrator cadence-s=600 field-radius-deg=0"):
        launch(
            f"vissrc location={data}/imaging/mojave.uvfits ! {stage} "
            "! uvh5sink location=out.uvh5"
        )
        uv = UVData.from_file(tmp_path / "out.uvh5")
        weighted = uv.data_array.astype(complex) * uv.nsample_array
        sums.append((uv.Nblts, np.sum(weighted, where=~uv.flag_array)))

    assert sums[1][0] < sums[0][0] / 2
    assert sums[1][1] == pytest.approx(sums[0][1], rel=1e-6)
