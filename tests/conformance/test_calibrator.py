"""calibrator on a real MWA snapshot, and its solutions as NumPy reads them."""

import h5py
import numpy as np
import pytest
from astropy.io import fits

LIGHT_M_PER_S = 299792458
ARCSEC = np.pi / 648000

SNAPSHOT = "imaging/1133866760_unflagged.uvh5"
FIELD_LIST = "imaging/srclist_1133866760_puma300.txt"
SNAPSHOT_HZ = 154.275e6
# Janskys, and arcseconds east and north at that frequency.
REFERENCE_FITS = {
    "MWA012027-1520": (15.62, -13.0, -25.7),
    "MWA010817-1604": (16.93, -21.7, -19.8),
    "MWA021536-1259": (7.66, -2.3, -23.7),
    "MWA012730-1402": (9.83, -19.9, -23.9),
    "MWA011651-2052": (10.68, -11.4, -24.3),
}

CENTRE_DEG = (78, -26.7)
# Degrees, and I, Q, U and V.
SOURCES = [
    ((78.75, -25), (20, 1, -2, 0.5)),
    ((83, -29), (12, 0, 0, 0)),
    ((73.5, -23), (8, 0, 0.4, 0)),
    ((75, -31), (6, 0, 0, 0)),
    ((81.5, -22), (4, 0, 0, 0)),
]
N_TILES = 32
CHANNELS_HZ = 2e8 + 4e4 * np.arange(4)
BAND_CHANNELS = 2


@pytest.mark.parametrize("name", REFERENCE_FITS)
@pytest.mark.parametrize(
    ("weighting", "flux_error"), [("uv-min=30 uv-taper=0", 0.005), ("", 0.03)]
)
def test_a_real_source_has_the_reference_offset(
    launch, data, tmp_path, name, weighting, flux_error
):
    entries = (data / FIELD_LIST).read_text().split("ENDSOURCE")
    (entry,) = (text for text in entries if f"SOURCE {name} " in text)
    (tmp_path / "one.txt").write_text(f"{entry}ENDSOURCE\n")
    launch(
        f"vissrc location={data / SNAPSHOT} ! calibrator sources=one.txt "
        f"jones-sources=0 passes=8 {weighting} solutions=found.h5 ! fakesink"
    )
    with h5py.File(tmp_path / "found.h5") as file:
        found = {key: values[0, 0] for key, values in file["fits"].items()}

    flux = found["amplitude"] * found["apparent_jy"]
    offset = found["offset"] / ARCSEC * (LIGHT_M_PER_S / SNAPSHOT_HZ) ** 2
    print(f"{flux:.2f} Jy, {offset[0]:.2f} east, {offset[1]:.2f} north")
    assert found["state"] == 0
    assert np.hypot(*(offset - REFERENCE_FITS[name][1:])) < 2
    assert flux == pytest.approx(REFERENCE_FITS[name][0], rel=flux_error)


def test_peeling_thirty_sources_quietens_the_real_image(launch, data, tmp_path):
    def image_rms(calibration):
        launch(
            f"vissrc location={data / SNAPSHOT} ! {calibration} gridder size=256 "
            "pixel-arcsec=240 weighting=natural uv-min=30 uv-max=400 "
            "w-correction=stack combine-channels=true ! imager "
            "! polconverter beam=none ! skymapsink location=dirty.fits"
        )
        return fits.getdata(tmp_path / "dirty.fits", memmap=False)[0, 0].std()

    before = image_rms("")
    after = image_rms(
        f"calibrator sources={data / FIELD_LIST} jones-sources=0 peel-sources=30 "
        "restore=false !"
    )

    print(f"RMS: {before:.4f} before, {after:.4f} after")
    assert before == pytest.approx(0.619, abs=0.001)
    assert after < 0.45


def axes_at(ra, dec):
    """Rows are the unit vectors east, north and toward."""
    return np.array(
        [
            [-np.sin(ra), np.cos(ra), 0],
            [-np.sin(dec) * np.cos(ra), -np.sin(dec) * np.sin(ra), np.cos(dec)],
            [np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)],
        ]
    )


def visibilities_of(rows, direction, stokes, offset, jones):
    """J C J^H with its phase, as [row][channel][2][2], for J as [channel][tile]."""
    first, second, uvw = rows
    i, q, u, v = stokes
    coherency = np.array([[i + q, u + 1j * v], [u - 1j * v, i - q]])
    wavelength = LIGHT_M_PER_S / CHANNELS_HZ
    east, north, toward = (
        axes_at(*direction) @ axes_at(*np.radians(CENTRE_DEG)).T @ uvw.T
    )
    turns = np.outer(toward - uvw[:, 2], 1 / wavelength) + np.outer(
        offset[0] * east + offset[1] * north, wavelength
    )
    return np.einsum(
        "rc,crij,jk,crlk->rcil",
        np.exp(-2j * np.pi * turns),
        jones[:, first],
        coherency,
        jones[:, second].conj(),
    )


@pytest.mark.parametrize("gains", [False, True])
@pytest.mark.parametrize(
    ("n_sources", "n_cadences", "bar"), [(1, 20, 1e-4), (5, 30, 3e-3)]
)
def test_saved_solutions_rebuild_the_simulated_sky(
    launch, tmp_path, n_sources, n_cadences, bar, gains
):
    random = np.random.default_rng(n_sources)
    errors = random.normal(0, 0.1 / np.sqrt(2), (N_TILES, 2, 2, 2)) @ [1, 1j]
    true_gains = np.eye(2) + errors * [[1, 0.3], [0.3, 1]]
    true_offsets = random.normal(0, 10, (n_sources, 2))
    np.savetxt(tmp_path / "gains.txt", true_gains.reshape(-1, 4).view(float))
    (tmp_path / "sky.txt").write_text(
        "".join(
            f"SOURCE s{index} {ra / 15} {dec}\n"
            + "".join(f"FREQ {hz} {i} {q} {u} {v}\n" for hz in (1e8, 3e8))
            + "ENDSOURCE\n"
            for index, ((ra, dec), (i, q, u, v)) in enumerate(SOURCES[:n_sources])
        )
    )
    launch(
        "skysimsrc content=visibility site=mwa start-time=2024-02-12T12:00:00Z "
        f"phase-centre={CENTRE_DEG[0]},{CENTRE_DEG[1]} antennas={N_TILES} "
        "array-radius-m=500 frequency-hz=2e8 channel-width-hz=4e4 channels=4 "
        f"dump-s=8 dumps={n_cadences} sefd-jy=0 autocorrelations=false "
        "sources=sky.txt antenna-gains=gains.txt "
        f"ionosphere-arcsec={';'.join(f'{e},{n}' for e, n in true_offsets)} "
        f"! calibrator sources=sky.txt band-channels={BAND_CHANNELS} gains={gains} "
        "gain-steps=4 solutions=found.h5 ! uvh5sink location=rows.uvh5"
    )
    with h5py.File(tmp_path / "rows.uvh5") as file:
        times = file["Header/time_array"][:]
        rows = [
            file[f"Header/{key}_array"][:][times == times.max()]
            for key in ("ant_1", "ant_2", "uvw")
        ]

    truth = sum(
        visibilities_of(
            rows,
            np.radians(direction),
            stokes,
            offset * ARCSEC,
            np.array([true_gains] * len(CHANNELS_HZ)),
        )
        for (direction, stokes), offset in zip(SOURCES, true_offsets, strict=False)
    )
    with h5py.File(tmp_path / "found.h5") as file:
        assert len(file["time"]) == n_cadences
        found_gains = file["gains/matrix"][-1] if gains else np.eye(2)
        rebuilt = sum(
            file["fits/amplitude"][-1, rank]
            * visibilities_of(
                rows,
                file["sources/direction"][source],
                SOURCES[source][1],
                file["fits/offset"][-1, rank],
                found_gains @ file["jones/matrix"][-1, rank].repeat(BAND_CHANNELS, 0),
            )
            for rank, source in enumerate(file["fits/source"][-1])
        )

    error = np.linalg.norm(rebuilt - truth) / np.linalg.norm(truth)
    print(f"error: {error:.2g} of the RMS")
    assert error < bar
