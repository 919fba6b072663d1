"""Recorded cases: a connector's config, its input, and what the Java connector made of it.

`@` stands for a prefix that is unique to the run. Bytes are text, or `{"base64": ...}` where they are not UTF-8.
A case with a `source` member says there how its result departs from the recording.
"""

import base64
import io
import json
from pathlib import Path

import fastavro

from harness.compression import decompress
from harness.kafka import Record
from harness.names import unique_name
from support.job import Job
from support.typed_files import parquet_file

FOLDER = Path(__file__).parent.parent / "vectors"


def cases(*files):
    """Every case of these files, by `file: name`."""
    return {f"{file}: {it['name']}": it for file in files for it in json.loads((FOLDER / f"{file}.json").read_bytes())}


def prepare(case, kafka, store, registry_url, kind=Job):
    """A job with the case's config and records. Its `topic` is the prefix. The registry has the case's `schemas`."""
    prefix = unique_name()
    job = kind(kafka, store, prefix, {key: value.replace("@", prefix) for key, value in case["config"].items()})
    if "schemas" in case:
        job.settings |= {f"{side}.converter.schema.registry.url": registry_url for side in ("key", "value")}
    records = [to_record(record, prefix) for record in case["records"]]
    for topic in {record.topic for record in records}:
        kafka.create_topic(topic, 1 + max(record.partition for record in records))
    job.send(records)
    return job


def observe(job, case):
    """What the job wrote, in the form of a case's `expected`."""
    seen = {"objects": {name: _describe(data) for name, data in job.store.objects(job.name)}}
    if case["config"].get("s3.object.tagging") == "true":
        for name, described in seen["objects"].items():
            tags = job.store.s3.get_object_tagging(Bucket=job.name, Key=name)["TagSet"]
            described["tags"] = {tag["Key"]: tag["Value"] for tag in tags}
    if "read" in case:
        seen["topics"] = {topic: _dead_letters(job, topic.replace("@", job.topic)) for topic in case["read"]}
    return json.loads(json.dumps(seen).replace(job.topic, "@").replace(job.name, "@"))


def _dead_letters(job, topic):
    """Those of this job and of no twin, without the headers that describe Java's exceptions."""
    has_context = "errors.deadletterqueue.context.headers.enable" in job.settings
    return [
        {
            "key": _from_bytes(letter.key),
            "value": _from_bytes(letter.value),
            "headers": [[name, _from_bytes(it)] for name, it in letter.headers if ".errors.exception." not in name],
        }
        for letter in job.kafka.read(topic)
        if not has_context or ("__connect.errors.connector.name", job.name.encode()) in letter.headers
    ]


def _describe(data):
    """An object as its readers see it, since two writers never agree on compressed bytes."""
    if data.startswith(b"PAR1"):
        file = parquet_file(data)
        columns = [
            f"{c.path} {c.physical_type} {c.converted_type} def={c.max_definition_level} rep={c.max_repetition_level}"
            for c in file.schema
        ]
        codec = file.metadata.row_group(0).column(0).compression
        return {"parquet": columns, "compression": codec, "rows": _as_json(file.read().to_pylist())}
    codec, content = decompress(data)
    if content.startswith(b"Obj\x01"):
        file = fastavro.reader(io.BytesIO(content))
        schema = json.loads(file.metadata["avro.schema"])
        return {"avro": schema, "codec": file.codec, "compression": codec, "rows": _as_json(list(file))}
    return {"compression": codec, "content": _from_bytes(content)}


def _as_json(rows):
    """Bytes become base64, and decimals, times and NaN become text."""

    def spell(value):
        return {"base64": base64.b64encode(value).decode()} if isinstance(value, bytes) else str(value)

    return json.loads(json.dumps(rows, default=spell), parse_constant=str)


def to_record(record, prefix):
    return Record(
        record["topic"].replace("@", prefix),
        _to_bytes(record["value"]),
        record["partition"],
        _to_bytes(record["key"]),
        record["timestamp"],
        [(name, _to_bytes(value)) for name, value in record.get("headers", [])],
    )


def _to_bytes(value):
    if value is None:
        return None
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


def _from_bytes(data):
    if data is None:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}
