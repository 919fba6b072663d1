"""Other people's readers get back what Culvert's own gzip encoder was given."""

import hashlib
import itertools
import random
import subprocess
import zlib
from pathlib import Path

import pytest

from harness.provision import java
from support.culvert import example_program

GUNZIP_JAVA = Path(__file__).parent.parent / "support" / "Gunzip.java"


def rows(chance, count):
    row = b'{"offset":%d,"user":"%x","kind":"%s"}\n'
    return b"".join(row % (it, chance.getrandbits(40), chance.choice([b"view", b"click"])) for it in range(count))


def skewed(chance):
    """Each byte is half as frequent as the one before it, which makes the longest codes."""
    return bytes(chance.choices(range(24), [2.0**-it for it in range(24)], k=300_000))


def compress(pieces, path, seed):
    """Returns the SHA-256 of the input."""
    digest = hashlib.sha256()
    with path.open("wb") as stored:
        encoder = subprocess.Popen([example_program("gzip"), str(seed)], stdin=subprocess.PIPE, stdout=stored)
    with encoder.stdin:
        for piece in pieces:
            digest.update(piece)
            encoder.stdin.write(piece)
    assert encoder.wait() == 0
    return digest.hexdigest()


def read_with_zlib(path):
    """It must be one member."""
    digest, reader = hashlib.sha256(), zlib.decompressobj(16 + zlib.MAX_WBITS)
    with path.open("rb") as stored:
        while piece := stored.read(1 << 16):
            digest.update(reader.decompress(piece))
    assert (reader.eof, reader.unused_data) == (True, b"")
    return digest.hexdigest()


def assert_all_read(digests):
    assert {path: read_with_zlib(path) for path in digests} == digests
    assert subprocess.check_output([java(), GUNZIP_JAVA, *digests], text=True).split() == list(digests.values())
    subprocess.run(["gzip", "--test", *digests], check=True)


def test_zlib_java_and_gzip_read_every_kind_of_input(tmp_path):
    chance = random.Random(1)
    inputs = [b"", b"a", b"a" * 1_000_000, rows(chance, 1), rows(chance, 50_000), skewed(chance)]
    inputs += [chance.randbytes(size) for size in (100, 65_535, 1_000_000)]
    inputs += [b"".join(chance.choices(inputs, k=4)) for _ in range(8)]
    paths = [tmp_path / f"{number}.gz" for number in range(len(inputs))]

    assert_all_read({path: compress([inputs[seed]], path, seed) for seed, path in enumerate(paths)})


@pytest.mark.long
def test_they_read_more_than_4_gib(tmp_path):
    """Long matches fill all but the last MiB quickly, and rows lie across the mark."""
    chance, path = random.Random(1), tmp_path / "large.gz"
    filling = (chance.randbytes(1 << 10) * 1024 for _ in range(4095))

    assert_all_read({path: compress(itertools.chain(filling, [rows(chance, 50_000)]), path, seed=1)})
