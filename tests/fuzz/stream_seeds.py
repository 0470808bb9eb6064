"""Seeds of settings, caps, buffers and packets."""

from sowing import BETWEEN, launch, sow


def sow_jobs() -> None:
    for name, settings, body in [
        ("arraytovideo", "color-range=0:1.5", ""),
        ("channelizer", "delays-ns=0,12.5; phase-centre=zenith", ""),
        ("channelizer_file", "delays-ns=@input", "1 2\n3 -4.5\n"),
        ("corrmap", "window=3x3; stride=1x2; search=-1:1x0:1; fill=nan; no-data=2", ""),
        ("fftcorrelate", "lags=-2:2x-1:3; size=8x9; format=f32", ""),
        ("ffttransposer", "size=8x10; crop=4x4; input-offset=1xcentre", ""),
        ("ffttransposer_indices", "size=12x8; input-indices=0:10:2,11xall", ""),
        ("paircount", "box=9x9x0", ""),
        ("plotsink", "x-range=0:4; y-range=-1.5:", ""),
        ("polconverter", "delays=" + ",".join("0123" * 4), ""),
        ("randomcatalogsrc", "box=1x2x3.5", ""),
        (
            "skysimsrc",
            "point-sources=141,40,2;140,41,1,0,0,0; "
            "ionosphere-arcsec=1,2; site=40,-120,9",
            "",
        ),
        (
            "skysimsrc_gains",
            "antenna-gains=input; start-time=2024-02-12T08:00:00.5Z",
            "1 0 1 0\n2 1 0.5 0\n",
        ),
        (
            "templatesrc",
            "symmetry=D2; tilt-deg=0:90; defocus-angstrom=1000:2000:500",
            "",
        ),
        ("orientations", "", "0 10 20\n30 40.5 -50\n"),
        ("twopoint", "load-rr=input; rr-unchecked=true", "0.5 3\n1.5 9\n"),
        ("resumed-count", "", "1\n0 1 2 5\n1 0 1 1"),
        ("resumed-twopoint", "", "2\n0 2 1 7\n2 2 1 9"),
        ("resumed-search", "", "1\n0 2 9 0.5\n0 100 64 3"),
        ("resumed-search_counts", "", "0\n0 0 1 0\n0 1 1 4"),
    ]:
        sow("job", name, f"{name.partition('_')[0]}\n{settings}", body)


def sow_texts() -> None:
    site = (
        "telescope_name = 'T'\nlatitude = 0\nlongitude = '90:00:00'\naltitude = 10.0\n"
    )
    antenna = "[[antennas]]\nname = '{}'\nnumber = {}\nposition = [1, {}, 3.5]\n"
    antenna += "diameter = 6\n"
    inputs = "instrument = 'i'\n"
    inputs += "input_map = [['b', 'x'], ['b', 'y'], ['a', 'x'], ['a', 'y']]\n"
    for frame, y in [("enu", 2), ("xyz", 2), ("ecef", 6378137)]:
        text = f"{site}antenna_position_frame = '{frame}'\n"
        text += antenna.format("a", 1, y) + antenna.format("b", 2, y + 1)
        sow(
            "telescope", frame, None, text + ("--\n" + inputs if frame == "enu" else "")
        )

    for grammar, texts in {
        "angle": ["-12:30:00.5", "1.5e1"],
        "bins": ["lin:0:10:5", "log:0.1:25:9", "0,1.5,3", "@0 1\n1 2\n"],
        "direction": ["10:20:30,-45:00", "100.5,10"],
        "expression": [
            "if(x>0&&!(y<=1)||z!=2,sqrt(x)^2,-atan2(y,pi))",
            "min(x,3)*log10(z)/2e-1",
        ],
        "launch-line": [
            'arraytestsrc seed=3 shape="2x3" ! ( correlator integration-rate = 8 )'
        ],
        "location": ["part.*", "part.2,p?rt.[0-9]0"],
        "sizes": ["84x338x0"],
    }.items():
        for n, text in enumerate(texts):
            sow("property", f"{grammar}-{n}", grammar, text)
    sow("gdp-mark", "one", None, "data\nmark\n")
    sow(
        "gdp-mark",
        "two",
        None,
        "mark\nstart,xcorr-end-mark=1\napplication/x-ndarray,d0=1\nmark\n",
    )


def send(line: str, settings: str = "") -> list[bytes]:
    """The packets that speadpay makes of the line's stream."""
    stream = launch(f"{line} ! speadpay {settings} ! filesink", "packets")
    packets = []
    while stream:
        # The fourth item pointer ends with the size of the payload.
        size = len(stream) - len(payload(stream)) + int.from_bytes(stream[36:40])
        packets.append(stream[:size])
        stream = stream[size:]
    return packets


def payload(packet: bytes) -> bytes:
    return packet[8 + 8 * int.from_bytes(packet[6:8]) :]


def sow_streams() -> None:
    voltages = "skysimsrc antennas=2 channels=2 samples=8"
    rows = (
        "skysimsrc content=visibility antennas=3 channels=2 dumps=1 phase-centre=140,40"
    )
    tiles = rows + " beam=mwa frequency-hz=2e8 dead-dipole-fraction=0.2"
    grids = tiles + " ! gridder size=8 pixel-arcsec=20 combine-channels=true"
    points = "randomcatalogsrc box=9 count=5"
    for element, line in {
        "arraysink": "arraytestsrc shape=2x3",
        "channelizer": voltages,
        "correlator": voltages,
        "ffttransposer": "arraytestsrc shape=4x4 ! ffttransposer rank=2",
        "gridder": rows,
        "guppisink": voltages,
        "imager": grids,
        "paircount": points,
        "peaktracker": "arraytestsrc shape=2x3x4",
        "polconverter": grids + " ! imager",
        "skymapsink": grids + " ! imager ! polconverter",
        "tablesink": points + " ! paircount bins=lin:0:4:2",
        "uvh5sink": rows,
        "visintegrator": tiles,
    }.items():
        packets = send(line, "packet-bytes=60000")
        text = packets[1][packets[1].index(b"xcorr-spead-1") :].split(b"\0")[0]
        sow("caps", element, None, text)
        sow(
            "element-input", element, element, text + b"\0" + payload(packets[3])[:2048]
        )

    for name, line, flavour in [
        ("voltages", voltages + " slab-size=4", "64-48"),
        ("rows", rows + " slab-size=1", "64-40"),
        ("arrays", "arraytestsrc shape=4x60 arrays=2 slab-size=2", "64-48"),
    ]:
        whole = send(line, f"packet-bytes=60000 flavour={flavour}")
        sow("spead-packet", name + "-description", None, whole[1])
        sow("spead-packet", name + "-data", None, whole[3])
        sow(
            "spead-stream",
            name,
            "window-heaps=2",
            BETWEEN.join(whole[1:2] + whole[3:-2]),
        )
    cut = send(
        "arraytestsrc format=ci8 content=voltage shape=2x2x0x2 "
        "length=256 slab-size=128",
        "packet-bytes=640",
    )
    sow("spead-stream", "loss", "mask-losses=true", BETWEEN.join(cut[:-5] + cut[-4:]))
    plain = BETWEEN.join(whole[1:2] + whole[3:-2])
    caps = "application/x-ndarray,format=f32,axes=(string)time:x,time=0,x=60"
    sow("spead-stream", "item", "item=data", plain)
    sow(
        "spead-stream",
        "stamped",
        f"item=0x7840; caps={caps}; timestamp-item=xcorr.packets",
        plain,
    )
