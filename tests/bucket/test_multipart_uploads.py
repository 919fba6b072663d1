"""Large objects go up in parts, yet read as if one writer had made them in one go."""

import pytest

from harness.compression import decompress, snappy_blocks
from harness.kafka import Record
from support.job import PART_BYTES, noise
from support.s3_proxy import operation


def stored_object(culvert, job):
    """The name and stored bytes of the one object that 12 MB of records make."""
    job.send(Record(job.topic, noise(3000 + seed % 2000, seed)) for seed in range(3000))
    job = culvert.drain_in_one_cut(job)
    [(name, data)] = job.store.objects(job.name)
    assert "-" in job.store.s3.head_object(Bucket=job.name, Key=name)["ETag"], "a multipart ETag counts its parts"
    assert "Uploads" not in job.store.s3.list_multipart_uploads(Bucket=job.name, Prefix=name)
    return name, data


@pytest.mark.parametrize(("codec", "suffix"), [("none", ""), ("gzip", ".gz"), ("zstd", ".zst"), ("snappy", ".snappy")])
def test_a_multipart_object_is_one_stream_of_the_exact_content(codec, suffix, culvert, new_job):
    job = new_job({"file.compression.type": codec})
    name, data = stored_object(culvert, job)
    assert name == f"{job.topic}-0-0{suffix}"
    # `decompress` refuses a second gzip member or zstd frame.
    found_codec, content = decompress(data)
    assert found_codec == codec
    assert content.split(b"\n") == [record.value for record in job.records]
    if codec == "snappy":
        assert max(map(len, snappy_blocks(data))) <= 32 << 10


def test_a_json_array_spans_parts(culvert, new_job):
    job = new_job(
        {
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
            "format.output.type": "json",
            "format.output.envelope": "false",
        }
    )
    _, data = stored_object(culvert, job)
    expected = b"[\n" + b",\n".join(b'"%s"' % record.value for record in job.records) + b"\n]"
    assert data.split(b"\n") == expected.split(b"\n")


def test_parts_have_the_configured_size(culvert, new_job, proxy):
    part_bytes = PART_BYTES + 12_345
    job = new_job(proxy.settings | {"aws.s3.part.size.bytes": part_bytes})
    job.send_multipart()
    culvert.drain(job)
    job.assert_stored_once()
    sizes = sorted(len(request.body) for request in proxy.seen("part"))
    assert sizes == [len(job.records[0].value) - part_bytes, part_bytes]


def test_an_object_below_the_part_size_is_one_put(culvert, new_job, proxy):
    job = new_job(proxy.settings)
    job.send([Record(job.topic, noise(PART_BYTES - 1, seed=1))])
    culvert.drain(job)
    job.assert_stored_once()
    assert [operation(request) for request in proxy.requests if request.method != "HEAD"] == ["put"]
