"""Fixtures for the checks that `./run conformance DIR` runs."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from astropy.utils import data as astropy_data
from astropy.utils import iers

LAUNCH_TIMEOUT_S = 300

# The tables that ship with astropy cover the dates in the checks, however old
# the installation is, and a check must not depend on a server.
astropy_data.conf.allow_internet = False
iers.conf.auto_download = False
iers.conf.auto_max_age = None


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real files."""
    folder = os.environ.get("XCORR_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.fail(f"XCORR_DATA is '{folder}'; use ./run conformance DIR")
    return Path(folder).resolve()


@pytest.fixture
def launch(tmp_path):
    """Runs gst-launch-1.0 in the test's folder, on a line split as a shell would."""

    def run(line: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            ["gst-launch-1.0", *shlex.split(line)],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=LAUNCH_TIMEOUT_S,
            check=False,
        )
        if check and result.returncode != 0:
            pytest.fail(
                f"{line}\nexited with {result.returncode}:\n"
                f"{result.stdout}{result.stderr}"
            )
        return result

    return run
