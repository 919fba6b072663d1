"""What an Embulk job writes: its formats, files, filters, templates and previews."""

import bz2
import gzip
import json

import pytest

from harness.kafka import Record
from harness.names import unique_name
from harness.store import ACCESS_KEY, SECRET_KEY
from support.batch import CSV_FILES, embulk, kafka_input, kafka_sink, new_topic, numbered, s3_output
from support.job import noise
from support.manual import example
from support.s3_proxy import operation

AWKWARD = [b"plain", b"", None, b'a,"b"', b"x\r\ny\rz", "é;".encode()]


def written(culvert, kafka, values, formatter, **out):
    config = {"in": kafka_input(kafka.bootstrap, new_topic(kafka, values), columns=["offset", "value"])}
    assert embulk(culvert, config | {"out": CSV_FILES | {"formatter": formatter} | out}).returncode == 0
    [file] = (culvert.folder / "out").iterdir()
    return file.read_bytes()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 'offset,value\r\n0,plain\r\n1,""\r\n2,\r\n3,"a,""b"""\r\n4,"x\ny\nz"\r\n5,é;\r\n'),
        (
            {"header_line": False, "newline": "LF", "quote_policy": "ALL", "escape": "\\", "null_string": "\\N"},
            '"0","plain"\n"1",""\n"2",\\N\n"3","a,\\"b\\""\n"4","x\ny\nz"\n"5","é;"\n',
        ),
        (
            {"header_line": False, "newline": "CR", "quote_policy": "NONE", "delimiter": ";"},
            '0;plain\r1;\r2;\r3;a,"b"\r4;x\\\ny\\\nz\r5;é\\;\r',
        ),
        (
            {"delimiter": "\t", "quote": "'", "null_string": "plain", "newline_in_field": "CRLF", "charset": "UTF-16"},
            "offset\tvalue\r\n0\t'plain'\r\n1\t\r\n2\tplain\r\n3\ta,\"b\"\r\n4\t'x\r\ny\r\nz'\r\n5\té;\r\n",
        ),
    ],
)
def test_csv(options, expected, culvert, kafka):
    assert (
        written(culvert, kafka, AWKWARD, {"type": "csv"} | options).decode(options.get("charset", "UTF-8")) == expected
    )


def test_jsonl_through_two_encoders(culvert, kafka):
    encoders = [{"type": "gzip", "level": 1}, {"type": "bzip2"}]
    lines = gzip.decompress(bz2.decompress(written(culvert, kafka, AWKWARD, {"type": "jsonl"}, encoders=encoders)))
    expected = ({"offset": n, "value": None if it is None else it.decode()} for n, it in enumerate(AWKWARD))
    assert lines.decode() == "".join(json.dumps(it, separators=",:", ensure_ascii=False) + "\n" for it in expected)


def test_jsonl_embeds_json_columns(culvert, kafka):
    formatter = {"type": "jsonl", "json_columns": ["value"], "newline": "NUL"}
    assert written(culvert, kafka, [b'{"b": 1.50,\n"a": []}'], formatter) == b'{"offset":0,"value":{"b":1.50,"a":[]}}\0'


def test_the_manuals_fields_reach_a_compressed_file(culvert, kafka):
    topic = new_topic(kafka)
    kafka.produce([Record(topic, b'{"total": 9.5, "placed": "2024-07-01 12:00:00", "items": [1, 2]}', key=b"ann")])
    text = example("docs/embulk.md", "Fields to compressed files", "yaml")
    result = embulk(culvert, text.replace("localhost:9092", kafka.bootstrap).replace("[orders]", f"[{topic}]"))
    assert result.stderr.startswith("wrote 1 row from 1 partition to 1 file in ")
    content = gzip.decompress((culvert.folder / "out/orders-000.00.csv.gz").read_bytes())
    assert content == b'customer,total,placed,items\nann,9.5,2024-07-01 09:00:00.000000 +0000,"[1,2]"\n'


def test_filters_run_in_order(culvert, kafka):
    filters = [
        {"type": "rename", "columns": {"key": "value", "value": "body"}, "rules": [{"rule": "lower_to_upper"}]},
        {"type": "remove_columns", "remove": ["TOPIC", "none"], "accept_unmatched_columns": True},
        {"type": "remove_columns", "keep": ["OFFSET", "BODY"]},
    ]
    section = kafka_input(kafka.bootstrap, new_topic(kafka, [b"a"]), columns=["key", "value", "topic", "offset"])
    config = {"in": section, "filters": filters, "out": {"type": "stdout", "prints_column_names": True}}
    assert embulk(culvert, config).stdout == "BODY,OFFSET\na,0\n"
    for wrong, words in [
        ({"type": "row"}, "`row` is not supported"),
        (filters[2], "`OFFSET` is not among the columns"),
    ]:
        result = embulk(culvert, config | {"filters": [wrong]})
        assert (result.returncode, words in result.stderr) == (2, True)


def test_a_liquid_config_as_windows_saves_it(culvert, kafka):
    culvert.write("parts/_cluster.yml.liquid", "  broker_list: {{ env.BROKERS }}{{ env.UNSET }}\n")
    lines = [
        "\ufeffin:\n  type: kafka\n{% include 'parts/cluster' %}",
        "  topics: {{ env.TOPIC }}\n  kafka_group_id: {{ env.GROUP | default: env.TOPIC }}",
        "  {% if env.UNSET %}columns: [key]{% else %}columns: [value]{% endif %}\n  load_from_beginning: True\n",
    ]
    file, topic = culvert.write("job.yml.liquid", "\n".join(lines).replace("\n", "\r\n")), new_topic(kafka, [b"a"])
    result = culvert.execute("embulk", "run", file, environment={"BROKERS": kafka.bootstrap, "TOPIC": topic})
    assert (result.stdout, kafka.committed(topic)) == ("a\n", 1)


def test_preview_shows_a_table_and_writes_nothing(culvert, kafka):
    topic = new_topic(kafka)
    kafka.produce(Record(topic, value, timestamp=1234) for value in (b"a\x1b", None, b"unseen"))
    section = kafka_input(kafka.bootstrap, topic, columns=["value", "timestamp"])
    config = {"in": section, "out": CSV_FILES, "preview_sample_rows": 2}
    border = "+--------------+----------------+"
    rows = ["|      a\\u{1b} |          1,234 |", "|              |          1,234 |"]
    table = [border, "| value:string | timestamp:long |", border, *rows, border]
    assert embulk(culvert, config, command="preview").stdout.splitlines() == table
    assert "timestamp (  long) : 1,234\n" in embulk(culvert, config, "-G", command="preview").stdout
    assert (kafka.commits(topic), (culvert.folder / "out").exists()) == ([], False)
    empty = embulk(culvert, {"in": kafka_input(kafka.bootstrap, new_topic(kafka))}, command="preview")
    assert (empty.returncode, "no records" in empty.stderr) == (1, True)


def test_s3_takes_small_and_multipart_files_with_an_acl(culvert, kafka, store, proxy):
    values, bucket = [noise(900_000, seed) if seed % 2 else b"small" for seed in range(14)], unique_name()
    store.create_bucket(bucket)
    section = kafka_input(kafka.bootstrap, new_topic(kafka, values, 2), num_tasks=2)
    assert (
        embulk(culvert, {"in": section, "out": s3_output(proxy.endpoint, bucket, canned_acl="Private")}).returncode == 0
    )
    expected = {f"out/part.00{n}.00.csv": b"\r\n".join([b"value", *values[n::2], b""]) for n in (0, 1)}
    assert dict(store.objects(bucket)) == expected
    acls = {(operation(request), request.headers["x-amz-acl"]) for request in proxy.requests}
    assert acls == {("put", "private"), ("create", "private"), ("part", None), ("complete", None)}


def test_s3_credentials_from_a_profile_or_the_environment(culvert, kafka, store):
    bucket, section = unique_name(), kafka_input(kafka.bootstrap, new_topic(kafka, [b"a"]))
    store.create_bucket(bucket)
    file = culvert.write("credentials", f"[own]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n")
    pair = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    for method, more, environment in [
        ("profile", {"profile_name": "own", "profile_file": str(file)}, {}),
        ("env", {}, pair),
    ]:
        out = s3_output(
            store.endpoint, bucket, auth_method=method, path_prefix=method, access_key_id=None, secret_access_key=None
        )
        assert embulk(culvert, {"in": section, "out": out | more}, environment=environment).returncode == 0
    assert sorted(store.sizes(bucket)) == ["env.000.00.csv", "profile.000.00.csv"]


def test_nothing_is_committed_if_the_upload_is_refused(culvert, kafka, store):
    topic = new_topic(kafka, [b"a"])
    config = {"in": kafka_input(kafka.bootstrap, topic), "out": s3_output(store.endpoint, topic)}
    result = embulk(culvert, config, "-c", "diff.yml")
    assert (result.returncode, "create the bucket, or correct `bucket`" in result.stderr) == (1, True)
    assert kafka.commits(topic) == []
    store.create_bucket(topic)
    assert "wrote 1 row" in embulk(culvert, config, "-c", "diff.yml").stderr


def test_a_terminal_shows_a_bar_and_then_the_counts(culvert, kafka):
    topic = new_topic(kafka, numbered(0, 5000))
    jobs = {
        b"wrote 5,000 rows": [
            "embulk",
            "run",
            culvert.write("job.yml", {"in": kafka_input(kafka.bootstrap, topic), "out": CSV_FILES}),
        ],
        b"sent 5,000 records": [
            "cdap",
            "run",
            culvert.write("job.json", kafka_sink(kafka.bootstrap, topic)),
            "--input",
            "out/part000.00.csv",
        ],
    }
    for counts, arguments in jobs.items():
        shown = culvert.on_terminal(*arguments)
        assert 0 < shown.find(b" left") < shown.find(counts)
