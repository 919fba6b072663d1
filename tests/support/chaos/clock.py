"""A wall clock of a process's own."""

import struct
import subprocess
from functools import cache
from pathlib import Path

from harness.names import unique_name


class Clock:
    """The clock of the process that is given `environment`."""

    def __init__(self, folder):
        self._path = folder / f"{unique_name()}.shift"
        self._path.touch()
        self.shift(0)
        self.environment = {"LD_PRELOAD": str(_library(folder)), "CLOCK_SHIFT": str(self._path)}

    def shift(self, seconds):
        """Sets it to that far from the true time."""
        with self._path.open("r+b") as file:
            file.write(struct.pack("q", seconds))


@cache
def _library(folder):
    library = folder / "shifted_clock.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("shifted_clock.c")], check=True)
    return library
