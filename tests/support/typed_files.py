"""Avro messages for a sink to read, and readers for the Parquet and Avro files that it writes."""

import io
import json
import tempfile
from pathlib import Path

import duckdb
import fastavro
import pyarrow.parquet

from support.loopback import LoopbackServer
from support.mock_registry import reply

AVRO_CONVERTER = "io.confluent.connect.avro.AvroConverter"
DUCKDB = {"threads": 1, "autoinstall_known_extensions": False}


class FixedRegistry(LoopbackServer):
    """Serves Avro schemas under ids of the test's choice, which a real registry would choose itself."""

    def __init__(self, schemas=None):
        super().__init__()
        self.schemas = dict(schemas or {})

    @property
    def settings(self):
        return {"value.converter": AVRO_CONVERTER, "value.converter.schema.registry.url": self.endpoint}

    def writer(self, schema):
        """Adds a schema, and returns a function that makes a message of a value."""
        schema_id, parsed = len(self.schemas) + 1, fastavro.parse_schema(schema)
        self.schemas[str(schema_id)] = schema

        def message(value):
            datum = io.BytesIO()
            fastavro.schemaless_writer(datum, parsed, value)
            return b"\0" + schema_id.to_bytes(4) + datum.getvalue()

        return message

    def answer(self, request):
        if request.method == "POST":
            return reply(200, subject="any", id=1, version=1, schema=json.loads(request.body)["schema"])
        schema = self.schemas.get(request.target.partition("?")[0].removeprefix("/schemas/ids/"))
        return reply(200, schema=json.dumps(schema)) if schema else reply(404, error_code=40403, message="not found")


def record_type(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": it} for key, it in fields.items()]}


def parquet_file(data):
    return pyarrow.parquet.ParquetFile(io.BytesIO(data))


def duckdb_table(data, condition="true"):
    """The rows that meet a condition, as DuckDB reads them, in an Arrow table."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=DUCKDB) as database:
        path = Path(folder, "file.parquet")
        path.write_bytes(data)
        return database.read_parquet(str(path)).filter(condition).to_arrow_table()


def parquet_rows(data):
    """The rows, on which pyarrow and DuckDB agree. Maps are dicts."""
    rows = parquet_file(data).read().to_pylist(maps_as_pydicts="strict")
    assert duckdb_table(data).to_pylist(maps_as_pydicts="strict") == rows
    return rows


def avro_rows(data):
    return list(fastavro.reader(io.BytesIO(data)))


def by_offset(job):
    """The plain bytes of each object of a job with one partition, by its start offset and in that order."""
    files = {int(name.rpartition("-")[2].partition(".")[0]): data for name, data in job.objects().items()}
    return dict(sorted(files.items()))


def folder_rows(job, by_name=False):
    """The rows of all of a job's files, on which pyarrow and DuckDB agree, ordered by their text.

    Both take the types from the first file, unless `by_name` has them unify those of all.
    """
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=DUCKDB) as database:
        for name, data in job.objects().items():
            Path(folder, f"{name}.parquet").write_bytes(data)
        schemas = [pyarrow.parquet.read_schema(path) for path in Path(folder).iterdir()]
        schema = pyarrow.unify_schemas(schemas) if by_name else None
        rows = sorted(pyarrow.parquet.read_table(folder, schema=schema).to_pylist(), key=str)
        table = database.read_parquet(f"{folder}/*", union_by_name=by_name).to_arrow_table()
        assert sorted(table.to_pylist(), key=str) == rows
        return rows
