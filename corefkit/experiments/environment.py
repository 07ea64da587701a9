"""The software and hardware that a run was made on."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from corefkit._util.parallel.worker import threads
from corefkit._version import __version__

_LIBRARIES = ("torch", "transformers", "lightgbm", "scikit-learn", "numpy")


def environment() -> dict[str, str]:
    versions = [f"corefkit {__version__}", f"Python {platform.python_version()}"]
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions.append(f"{name} {version(name)}")
    cores = f"{threads()} of {os.cpu_count()} threads"
    return {
        "Versions": ", ".join(versions),
        "Hardware": f"{_processor()}, {cores}, {platform.system()}",
    }


def _processor() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()
