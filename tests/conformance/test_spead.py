"""speadpay and speaddepay talk to spead2 over the loopback interface.

Each stream is small enough for a socket's buffer to hold it whole, so a busy
machine drops nothing.
"""

import contextlib
import re
import shlex
import socket
import subprocess
import threading
import time
import zlib

import numpy as np
import pytest
import spead2
import spead2.recv
import spead2.send

HOST = "127.0.0.1"
TIMEOUT_S = 120
VOLTAGES = (
    "application/x-ndarray,content=voltage,format=ci8,axes=ant:chan:time:pol,"
    "ant=3,chan=4,time=0,pol=2"
)

pytestmark = pytest.mark.parametrize("bits", [48, 40])


def read_with_spead2(launch, line):
    """The values of each heap with data, from a line that ends with speadpay."""
    stream = spead2.recv.Stream(
        spead2.ThreadPool(), ring_config=spead2.recv.RingStreamConfig(heaps=64)
    )
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind((HOST, 0))
        port = receiver.getsockname()[1]
        stream.add_udp_reader(receiver)
    launch(f"{line} ! udpsink host={HOST} port={port} bind-address={HOST} sync=false")

    began = time.monotonic()
    watchdog = threading.Timer(TIMEOUT_S, stream.stop)
    watchdog.start()
    heaps = list(stream)
    watchdog.cancel()
    assert time.monotonic() - began < TIMEOUT_S, "no stop came"
    assert heaps[0].is_start_of_stream()

    group = spead2.ItemGroup()
    return [
        {name: item.value for name, item in group.items()}
        for heap in heaps
        if "data" in group.update(heap)
    ]


def test_spead2_reads_voltages(bits, launch, tmp_path):
    sent = np.random.default_rng(1).integers(-128, 128, (3, 4, 250, 2, 2), np.int8)
    np.save(tmp_path / "in.npy", sent)
    slabs = read_with_spead2(
        launch,
        "arraysrc location=in.npy complex=true content=voltage slab-size=100 "
        f"! speadpay flavour=64-{bits}",
    )

    assert [slab["xcorr.start"] for slab in slabs] == [0, 100, 200]
    joined = np.concatenate([slab["data"] for slab in slabs], axis=2)
    np.testing.assert_array_equal(joined, sent, strict=True)
    text = slabs[0]["xcorr.description"]
    assert text.startswith("xcorr-spead-1\napplication/x-ndarray")
    assert zlib.crc32(text.encode()) == slabs[0]["xcorr.stream"]


def test_spead2_reads_every_plane_of_visibilities(bits, launch, tmp_path):
    source = "skysimsrc content=visibility antennas=4 channels=5 dumps=3"
    planes = ["data", "weights", "flags", "antennas", "time", "duration", "uvw"]
    launch(
        f"{source} ! tee name=t "
        + " ".join(f"t. ! queue ! arraysink plane={p} location={p}.npy" for p in planes)
    )
    slabs = read_with_spead2(launch, f"{source} ! speadpay flavour=64-{bits}")

    assert [slab["xcorr.pts"] for slab in slabs] == [0, 5 * 10**8, 10**9]
    for plane in planes:
        np.testing.assert_array_equal(
            np.stack([slab[plane] for slab in slabs]),
            np.load(tmp_path / f"{plane}.npy"),
            strict=True,
        )


@contextlib.contextmanager
def sending_to(line, folder):
    """Gives a spead2 stream into `udpsrc ! LINE`, and waits for that to end."""
    log = folder / "receiver.log"
    source = f"udpsrc address={HOST} port=0 reuse=false"
    with log.open("w") as output:
        process = subprocess.Popen(
            ["gst-launch-1.0", "-v", *shlex.split(f"{source} ! {line}")],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + TIMEOUT_S
        while not (found := re.search(r"port = (\d+)\n", log.read_text())):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        yield spead2.send.UdpStream(spead2.ThreadPool(), [(HOST, int(found[1]))])
        assert process.wait(TIMEOUT_S) == 0, log.read_text()
    finally:
        process.kill()
        process.wait()


def new_group(bits):
    return spead2.send.ItemGroup(flavour=spead2.Flavour(4, 64, bits, 0))


@pytest.mark.parametrize(
    ("kind", "dtype", "shape"),
    [
        ({"dtype": "<c8"}, np.complex64, (20, 30)),
        ({"dtype": ">f8"}, np.float64, (7, 9, 5)),
        ({"format": [("i", 16)]}, np.int16, (40, 30)),
        ({"dtype": "<u2"}, np.uint16, (2,)),
    ],
)
def test_a_described_item_needs_no_settings(bits, kind, dtype, shape, tmp_path):
    sent = np.random.default_rng(2).uniform(0, 3e4, (4, *shape)).astype(dtype)
    group = new_group(bits)
    gain = group.add_item(None, "gain", "", (), dtype="u1")
    image = group.add_item(None, "image", "", shape, **kind)

    with sending_to("speaddepay ! arraysink location=out.npy", tmp_path) as stream:
        for array in sent:
            gain.value, image.value = 3, array
            stream.send_heap(group.get_heap())
        stream.send_heap(group.get_end())
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), sent, strict=True)


@pytest.mark.parametrize("is_immediate", [True, False])
def test_a_missing_timestamp_lowers_the_weights(bits, is_immediate, tmp_path):
    sent = np.random.default_rng(3).integers(-128, 128, (8, 3, 4, 64, 2, 2), np.int8)
    group = new_group(bits)
    kind = {"format": [("u", bits)]} if is_immediate else {"dtype": "<u8"}
    clock = group.add_item(0x1600, "clock", "", (), **kind)
    volts = group.add_item(0x4300, "volts", "", sent.shape[1:], dtype="i1")
    line = (
        f"speaddepay item=volts caps={VOLTAGES} timestamp-item=clock timestamp-step=8 "
        "! correlator integration-samples=256 ! tee name=t "
        "t. ! queue ! arraysink location=data.npy "
        "t. ! queue ! arraysink location=weights.npy plane=weights"
    )

    with sending_to(line, tmp_path) as stream:
        stream.send_heap(group.get_start())
        for index in [0, 1, 2, 3, 4, 6, 7]:
            clock.value, volts.value = 8 * (1024 + 64 * index), sent[index]
            stream.send_heap(group.get_heap())
        stream.send_heap(group.get_end())

    sent[5] = 0
    signal = (sent[..., 0] + 1j * sent[..., 1]).reshape(2, 4, 3, 4, 64, 2)
    sums = np.einsum("dhactp,dhbctq->dabcpq", signal, signal.conj())
    first, second = np.triu_indices(3)
    np.testing.assert_array_equal(
        np.load(tmp_path / "data.npy"), sums[:, first, second].reshape(2, 6, 4, 1, 4)
    )
    weights = np.load(tmp_path / "weights.npy")
    assert (weights[0] == 1).all()
    assert (weights[1] == 0.75).all()
