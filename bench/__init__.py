"""The benchmark: workers on the same records, against a real broker and store. Linux only, since it reads /proc."""
