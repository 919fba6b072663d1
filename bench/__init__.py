"""The benchmark: workers on the same records, against real servers. Linux only, since it reads /proc."""
