"""Counts the records that reached a bucket."""

import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet  # type: ignore[import-untyped]

from harness.compression import decompress
from harness.store import Store

# Each holds a whole object, decompressed.
READERS = 2


def count_records(store: Store, bucket: str, names: Iterable[str]) -> int:
    with ThreadPoolExecutor(READERS) as readers:
        return sum(readers.map(lambda name: _records_in(store.read(bucket, name)), names))


def _records_in(stored: bytes) -> int:
    if stored.startswith(b"PAR1"):
        return int(pyarrow.parquet.read_metadata(io.BytesIO(stored)).num_rows)
    _, lines = decompress(stored)
    return lines.removesuffix(b"\n").count(b"\n") + 1 if lines else 0  # Aiven's sink ends without a newline.
