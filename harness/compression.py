"""Strict readers for the sink's compressed streams: a truncated or concatenated stream is an error."""

import zlib
from typing import Any

import cramjam
import zstandard

SNAPPY_JAVA_HEADER = b"\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01"


def decompress(data: bytes) -> tuple[str, bytes]:
    """The codec, told by its magic number, and the plain bytes."""
    if data.startswith(b"\x1f\x8b"):
        return "gzip", _sole_stream(zlib.decompressobj(16 + zlib.MAX_WBITS), data, "gzip member")
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return "zstd", _sole_stream(zstandard.ZstdDecompressor().decompressobj(), data, "zstd frame")
    if data.startswith(SNAPPY_JAVA_HEADER):
        return "snappy", b"".join(snappy_blocks(data))
    return "none", data


def snappy_blocks(data: bytes) -> list[bytes]:
    """The plain blocks of a snappy-java stream, where each is stored after its big-endian length."""
    at, blocks = len(SNAPPY_JAVA_HEADER), []
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "big")
        if end > len(data):
            raise ValueError("the last snappy block is cut short")
        blocks.append(bytes(cramjam.snappy.decompress_raw(data[at + 4 : end])))
        at = end
    return blocks


def _sole_stream(decoder: Any, data: bytes, unit: str) -> bytes:
    plain: bytes = decoder.decompress(data)
    if not decoder.eof:
        raise ValueError(f"the {unit} is cut short")
    if decoder.unused_data:
        raise ValueError(f"{len(decoder.unused_data)} bytes follow the first {unit}")
    return plain
