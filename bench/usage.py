"""What a process has used, by the kernel's account. Its children are not counted."""

import re
from pathlib import Path

import psutil


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads, in the kernel's ticks of 10 ms."""
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def peak_resident_mib(pid: int) -> float:
    """The high-water mark, or 0 for a process that has exited and not yet been waited for.

    `wait4` can't stand in for this: its figure includes the memory of the parent that forked the process.
    """
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
