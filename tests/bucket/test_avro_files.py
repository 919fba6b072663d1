"""fastavro finds in Avro files the rows that went in."""

import io
from decimal import Decimal

import fastavro
import pytest

from harness.kafka import Record
from support.culvert import drain_and_stop
from support.manual import example_settings
from support.typed_files import FixedRegistry, avro_rows, by_offset, record_type

AVRO = example_settings("docs/formats.md", "Avro")
CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
TOTAL = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}


@pytest.fixture
def schemas():
    with FixedRegistry() as schemas:
        yield schemas


def test_each_codec_holds_many_blocks(culvert, new_job, schemas):
    write = schemas.writer(record_type("R", text="string", total=TOTAL, either=["int", "null", "string"]))
    values = [
        {"text": f"{n:0999}", "total": Decimal(-n).scaleb(-2), "either": [n, None, "a"][n % 3]} for n in range(200)
    ]
    jobs = {codec: new_job(AVRO | schemas.settings | {"avro.codec": codec}) for codec in CODECS}
    for job in jobs.values():
        job.send(Record(job.topic, write(value)) for value in values)
    drain_and_stop(culvert.start(*jobs.values(), settings={"offset.flush.interval.ms": 2000}), *jobs.values())
    for codec, job in jobs.items():
        blocks = [block for data in by_offset(job).values() for block in fastavro.block_reader(io.BytesIO(data))]
        assert [row for block in blocks for row in block] == values
        assert len(blocks) > 2
        assert {block.codec for block in blocks} == {codec}


def test_a_recursive_type_and_a_new_schema_get_a_file_each(culvert, new_job, schemas):
    job = new_job(AVRO | schemas.settings)
    chain, flat = {"id": 1, "next": {"id": 2, "next": None}}, {"id": 3}
    write_chain = schemas.writer(record_type("Node", id="int", next=["null", "Node"]))
    write_flat = schemas.writer(record_type("Node", id="int"))
    job.send(Record(job.topic, it) for it in [write_chain(chain), write_chain(chain), write_flat(flat)])
    found = by_offset(culvert.drain_in_one_cut(job))
    assert {start: avro_rows(data) for start, data in found.items()} == {0: [chain, chain], 2: [flat]}
