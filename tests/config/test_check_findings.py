"""`culvert check` foresees what would fail, accepts what would not, and gives only advice that mends."""

import pytest

from harness.kafka import Record
from harness.worker import BYTES_CONVERTER, JSON_CONVERTER, STRING_CONVERTER
from support.connectors import STRINGS
from support.jdbc import SINK, SOURCE, TableSink
from support.verdicts import check_json, messages, verdicts

AVRO_CONVERTER = "io.confluent.connect.avro.AvroConverter"
PLAIN_JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
AVRO = {"value.converter": AVRO_CONVERTER, "value.converter.schema.registry.url": "http://127.0.0.1:1"}
BYTES = {"value.converter": BYTES_CONVERTER}
AIVEN = {
    "connector.class": "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector",
    "topics": "t",
    "aws.s3.bucket.name": "archive",
    "file.compression.type": "zstd",
    "format.output.type": "jsonl",
}
PARQUET = AIVEN | {"format.output.type": "parquet"}
CONFLUENT = {
    "connector.class": "io.confluent.connect.s3.S3SinkConnector",
    "topics": "t",
    "s3.bucket.name": "archive",
    "flush.size": 1,
    "format.class": "JsonFormat",
}
BY_FIELD = CONFLUENT | {"partitioner.class": "FieldPartitioner", "partition.field.name": "country"}
BY_TIME_FIELD = CONFLUENT | {
    "partitioner.class": "DailyPartitioner",
    "timestamp.extractor": "RecordField",
    "locale": "en",
    "timezone": "UTC",
}
TO_TABLE = {"connector.class": SINK, "topics": "t", "connection.url": "jdbc:postgresql://127.0.0.1:1/db"}
FROM_TABLE = {"connector.class": SOURCE, "mode": "bulk", "connection.url": "jdbc:postgresql://127.0.0.1:1/db"}
FROM_MYSQL = FROM_TABLE | {"connection.url": "jdbc:mysql://127.0.0.1:1/db"}


def transform(name, **settings):
    keys = {f"transforms.t.{key}": value for key, value in settings.items()}
    return {"transforms": "t", "transforms.t.type": f"org.apache.kafka.connect.transforms.{name}"} | keys


def guarded(name, predicate, **settings):
    keys = {"predicates": "p", "predicates.p.type": f"org.apache.kafka.connect.transforms.predicates.{predicate}"}
    return transform(name, predicate="p", **settings) | keys


def entry(culvert, config):
    return check_json(culvert, culvert.write("c.json", {"name": "c"} | STRINGS | config))[1]["c"]


@pytest.mark.parametrize(
    ("config", "key"),
    [
        (PARQUET | PLAIN_JSON, "format.output.type"),
        (PARQUET | PLAIN_JSON | {"errors.tolerance": "all"}, "schemas.enable"),
        (PARQUET | PLAIN_JSON | transform("InsertField$Value", **{"topic.field": "f"}), "value.converter"),
        (PARQUET | PLAIN_JSON | guarded("Filter", "RecordIsTombstone"), "value.converter"),
        (CONFLUENT | PLAIN_JSON | {"format.class": "ParquetFormat"}, "format.class"),
        (CONFLUENT | {"format.class": "ParquetFormat"}, "HoistField"),
        (CONFLUENT | {"format.class": "ByteArrayFormat"}, "ByteArrayConverter"),
        (BY_FIELD | PLAIN_JSON, "value.converter"),
        (BY_TIME_FIELD, "value.converter"),
        (AIVEN | transform("ReplaceField$Value", exclude="a"), "value.converter"),
        (TO_TABLE | BYTES, "value.converter"),
        (TO_TABLE | AVRO | {"pk.mode": "record_key"}, "pk.fields"),
        (TO_TABLE | PLAIN_JSON | {"pk.mode": "record_value"}, "pk.fields"),
        (TO_TABLE | {"pk.mode": "record_value", "pk.fields": "id"}, "pk.fields"),
        (FROM_TABLE | BYTES, "value.converter"),
        (FROM_TABLE | {"topic.prefix": "bad topic "}, "is not a topic's name"),
        (FROM_TABLE | transform("RegexRouter", regex="(.*)", replacement="a b/$1"), "is not a topic's name"),
    ],
)
def test_what_fails_on_every_record_is_an_error_that_names_the_fix(config, key, culvert):
    errors = messages(entry(culvert, config), "error")
    assert "every record would fail" in errors
    assert key in errors
    assert "errors.tolerance" not in errors


@pytest.mark.parametrize(
    "config",
    [
        PARQUET | AVRO,
        PARQUET | AVRO | transform("ExtractField$Value", field="after"),
        AIVEN | PLAIN_JSON | transform("ReplaceField$Value", exclude="a"),
        CONFLUENT | PLAIN_JSON | {"format.class": "AvroFormat"},
        CONFLUENT | {"format.class": "ParquetFormat"} | transform("HoistField$Value", field="line"),
        CONFLUENT | {"format.class": "ParquetFormat"} | guarded("HoistField$Value", "RecordIsTombstone", field="f"),
        CONFLUENT | BYTES | {"format.class": "ByteArrayFormat"},
        BY_FIELD | AVRO,
        BY_TIME_FIELD | PLAIN_JSON,
        TO_TABLE,
        TO_TABLE | PLAIN_JSON | {"pk.mode": "record_value", "pk.fields": "id"},
        TO_TABLE | AVRO | {"pk.mode": "record_value", "pk.fields": "id"},
        TO_TABLE | AVRO | {"pk.mode": "record_key"} | transform("ValueToKey", fields="id"),
        FROM_TABLE | AVRO | transform("ValueToKey", fields="id"),
        FROM_TABLE | BYTES | transform("ExtractField$Value", field="payload"),
        FROM_TABLE | {"numeric.mapping": "best_fit"},
    ],
)
def test_what_may_well_run_gets_no_error_and_no_warning(config, culvert):
    assert {finding["severity"] for finding in entry(culvert, config)["findings"]} <= {"note"}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (AIVEN | AVRO | {"format.output.type": "csv"}, "whose value is an object or a struct"),
        (AIVEN | transform("ExtractField$Key", field="id"), "a record with a key"),
        (AIVEN | {"errors.deadletterqueue.topic.name": "dead"}, "`errors.tolerance=all` goes on"),
        (AIVEN | {"errors.log.include.messages": "true"}, "no effect without `errors.log.enable=true`"),
        (AIVEN | {"key.converter.schemas.enable": "false"}, "no effect, since StringConverter"),
        (TO_TABLE | PLAIN_JSON | {"auto.create": "true"}, "the table must exist"),
        (FROM_TABLE | {"errors.deadletterqueue.topic.name": "dead"}, "only a sink has dead letters"),
        (FROM_TABLE | {"incrementing.column.name": "id"}, "no effect in the mode `bulk`"),
        (FROM_MYSQL | {"numeric.mapping": "best_fit"}, "numeric.mapping: has no effect"),
        (FROM_TABLE | {"connection.url": "jdbc:postgresql://127.0.0.1:1/db?ssl=require"}, "`sslmode` means"),
        (FROM_TABLE | {"connection.url": "jdbc:mysql://127.0.0.1:1/db?sslmode=require"}, "`sslMode` means"),
        (FROM_TABLE | {"connection.url": "jdbc:mysql://127.0.0.1:1/db?ssl-mode=REQUIRED"}, "`sslMode` means"),
    ],
)
def test_what_runs_but_perhaps_not_as_meant_is_a_warning(config, words, culvert):
    found = entry(culvert, config)
    assert (found["verdict"], words in messages(found, "warning")) == ("differs", True)


@pytest.mark.parametrize(
    "config",
    [
        AIVEN | {"flush.size": 500},
        AIVEN | PLAIN_JSON | {"key.converter.schemas.enable": "false"},
        AIVEN | {"consumer.override.confluent.monitoring.topic": "t"},
        AIVEN | {"connector.class": "io.confluent.connect.s3.source.S3SourceConnector"},
        AIVEN | {"connector.class": "io.confluent.connect.jms.JmsSinkConnector"},
        AIVEN | {"transforms": "t", "transforms.t.type": "io.debezium.transforms.Filter"},
    ],
)
def test_nothing_that_does_another_job_is_suggested(config, culvert):
    found = entry(culvert, config)
    assert found["verdict"] != "runs"
    assert "did you mean" not in messages(found, "error") + messages(found, "warning")


def test_another_rest_extension_is_not_to_be_mended_by_a_jaas_file(culvert):
    result = culvert.execute("check", culvert.write("worker.properties", "rest.extension.classes=com.example.Monitor"))
    assert (result.returncode, "not supported" in result.stdout, "JAAS" in result.stdout) == (2, True, False)


def test_what_this_machine_lacks_is_needed_but_is_no_error(culvert):
    gcs = {
        "connector.class": "io.aiven.kafka.connect.gcs.GcsSinkConnector",
        "topics": "t",
        "gcs.bucket.name": "archive",
    }
    fleet = [
        {"name": "gcs", "gcs.credentials.path": "absent.json"} | gcs | STRINGS,
        {"name": "oracle"} | FROM_TABLE | {"connection.url": "jdbc:oracle:thin:@127.0.0.1:1:x"} | STRINGS,
    ]
    files = culvert.write("worker.properties", "offset.storage.file.filename=o"), culvert.write("fleet.json", fleet)
    status, entries = check_json(culvert, *files, environment={"CLASSPATH": ""})
    assert (status, verdicts(entries)) == (0, {"gcs": "needs", "oracle": "needs"})
    _, entries = check_json(culvert, files[1], environment={"CLASSPATH": ""})
    assert verdicts(entries) == {"gcs": "needs", "oracle": "differs"}


@pytest.mark.parametrize("default", [AVRO_CONVERTER, "com.example.OwnConverter"])
def test_a_faulty_default_converter_stops_only_the_connectors_that_use_it(default, culvert, new_job):
    own, inheriting = new_job(BYTES), new_job()
    own.send_numbered(1)
    settings = {"value.converter": default}
    assert culvert.execute("check", *culvert.files(own, settings=settings)).returncode == 0
    _, entries = check_json(culvert, *culvert.files(own, inheriting, settings=settings))
    assert verdicts(entries) == {own.name: "runs", inheriting.name: "needs"}
    assert "worker.properties" in messages(entries[inheriting.name], "error")
    culvert.drain(own, settings)
    own.assert_stored_once()


def test_the_differences_of_a_default_converter_count_for_the_connectors_that_use_it(culvert, new_job):
    own, inheriting = new_job(BYTES), new_job({"format.output.type": "jsonl"})
    _, entries = check_json(culvert, *culvert.files(own, inheriting, settings={"value.converter": JSON_CONVERTER}))
    assert verdicts(entries) == {own.name: "runs", inheriting.name: "differs"}


def failure(culvert, job, value):
    job.send([Record(job.topic, value)])
    worker = culvert.start(job)
    assert worker.wait_for_exit() == 1
    return worker.log()


@pytest.mark.parametrize(
    ("settings", "value", "key"),
    [
        (PLAIN_JSON | {"format.output.type": "parquet"}, b"{}", "format.output.type"),
        ({"value.converter": JSON_CONVERTER}, b'{"a": 1}', "value.converter.schemas.enable"),
        ({"value.converter": STRING_CONVERTER} | transform("Flatten$Value"), b"{}", "converter"),
        (PLAIN_JSON, b"{", "errors.tolerance=all"),
    ],
)
def test_a_task_suggests_skipping_only_where_the_fault_is_one_records(settings, value, key, culvert, new_job):
    log = failure(culvert, new_job({"format.output.type": "jsonl"} | settings), value)
    assert key in log
    assert ("errors.tolerance" in log) == (key == "errors.tolerance=all")


def test_a_missing_column_is_not_to_be_mended_by_skipping(culvert, kafka, sqlite):
    sqlite.execute("create table target (id integer)")
    log = failure(culvert, TableSink(kafka, sqlite, PLAIN_JSON), b'{"id": 1, "more": 2}')
    assert ("has no column `more`" in log, "errors.tolerance" in log) == (True, False)


def test_a_placeholder_that_stays_as_written_is_a_need(culvert):
    config = {"name": "c"} | STRINGS | TO_TABLE | {"connection.password": "${secrets:shop/db:password}"}
    worker = culvert.write("worker.properties", "bootstrap.servers=127.0.0.1:1")
    _, entries = check_json(culvert, worker, culvert.write("c.json", config), environment={"CULVERT_LOG_FORMAT": ""})
    assert verdicts(entries) == {"c": "needs"}
    assert "stays as written" in messages(entries["c"], "warning")


def test_connecting_finds_a_missing_table_and_dead_letters_with_too_many_replicas(culvert, kafka, postgres):
    sink = TableSink(kafka, postgres, {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": postgres.name})
    found = check_json(culvert, "--connect", *culvert.files(sink))[1][sink.name]
    assert "there is no table target" in messages(found, "warning")
    assert "errors.deadletterqueue.topic.replication.factor" in messages(found, "error")
