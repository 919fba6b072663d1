"""Where a CDAP job's records come from: a bare sink's input, the File source and the Database source."""

import gzip
import io
import json
import random
import re
from datetime import date
from decimal import Decimal

import fastavro
import pyarrow
import pyarrow.parquet
import pytest

from harness.databases import PASSWORD
from support.batch import cdap, kafka_sink, new_topic, pipeline, values_in

CLEAN = 'id,note\n1,"two\nlines, é"\n2,\n'
SEMICOLONS = 'id;note\n1;"two\nlines, é"\n2;\n'
ROWS = [{"id": "1", "note": "two\nlines, é"}, {"id": "2", "note": None}]
SAVED_AS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": '\ufeff"id"' + CLEAN[2:],
    "utf-16": CLEAN.encode("utf-16"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n,\n  \n2") + ",\n\n",
    "no last newline": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "bom and sep line": "\ufeffsep=;\r\n" + SEMICOLONS,
}


def schema_of(**types):
    return json.dumps(
        {"type": "record", "name": "Row", "fields": [{"name": name, "type": ty} for name, ty in types.items()]}
    )


ID_AND_NOTE = schema_of(id="string", note=["string", "null"])
QUOTED_CSV = {
    "format": "csv",
    "schema": ID_AND_NOTE,
    "skipHeader": "true",
    "enableQuotedValues": "true",
    "enableMultilineSupport": "true",
}


def from_input(culvert, kafka, content, *arguments, name="input", **properties):
    """The job's result, and its messages."""
    topic = new_topic(kafka)
    result = cdap(
        culvert, kafka_sink(kafka.bootstrap, topic, **properties), "--input", culvert.write(name, content), *arguments
    )
    return result, values_in(kafka, topic)


def from_source(culvert, kafka, plugin, properties, **options):
    topic = new_topic(kafka)
    result = cdap(culvert, pipeline(plugin, properties, kafka_sink(kafka.bootstrap, topic)), **options)
    return result, [json.loads(value) for value in values_in(kafka, topic)]


def from_file(culvert, kafka, content, properties):
    return from_source(culvert, kafka, "File", {"path": str(culvert.write("data", content))} | properties)


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_it_is_saved_gives_the_clean_result(form, culvert, kafka):
    assert [json.loads(value) for value in from_input(culvert, kafka, SAVED_AS[form])[1]] == ROWS
    assert from_file(culvert, kafka, SAVED_AS[form], QUOTED_CSV)[1] == ROWS


@pytest.mark.parametrize(
    ("content", "words", "sent"),
    [
        ("id;note, or price\n1;1,50\n", "line 1: it may be separated by commas or by semicolons", 0),
        ("Orders\nid;note\n1;a\n", "line 2: .*title", None),
        ("Orders\nid,note\n1,a\n", "line 2: .*title", 0),
        ("Orders,\n\nid,note\n1,a\n", "line 3: .*title", 0),
        ("# Exported today\n# By hand\n# In full\nid,note\n1,a\n", "line 4: .*title", 0),
        ("Orders,2024\nid,note\n1,a\n", "line 2: .*title", None),
        ('id,note\r\n1,"a\r\nb"\r\n\r\n2,"c\r\n3,d\r\n', "line 5: .*quote is not closed", 1),
        ("Report\nName;Preis\nx;1,50\n", "line 2: .*separated by semicolons.*title", None),
        ("a;b\nx,1\ny,2\n", "line 2: .*(separated by commas|1 cells)", 0),
        ("sep=;\nid;note\n1;a\nsep=;\nid;note\n2;b\n", "line 4: a `sep=` line starts another file", 1),
        ("id,note\n1,a\n2,b,c\n", "line 3: it has 3 cells", 1),
        (b"id,note\n1,a\n2,caf\xe9\n", "line 3: it is not valid UTF-8", 1),
    ],
)
def test_what_is_not_clean_csv_is_named(content, words, sent, culvert, kafka):
    outcomes = [from_file(culvert, kafka, content, QUOTED_CSV)]
    outcomes += [from_input(culvert, kafka, content)] if sent is not None else []
    for result, messages in outcomes:
        assert (result.returncode, bool(re.search(words, result.stderr)), len(messages)) == (1, True, sent or 0)


def test_a_bad_cell_is_reported_by_line_and_column(culvert, kafka):
    content, schema = "note,id\r\n\r\na,1\r\nb,1.5\r\n", schema_of(note="string", id="int")
    by_position = from_file(culvert, kafka, content, {"format": "csv", "schema": schema, "skipHeader": "true"})
    for result, messages in (by_position, from_input(culvert, kafka, content, schema=schema)):
        assert (
            "line 4: field `id`: column 2: the string `1.5` is not a whole number of 32 bits; sent 1 record "
            in result.stderr
        )
        assert (result.returncode, len(messages)) == (1, 1)


def test_a_decimal_comma_stays_text_and_is_no_number(culvert, kafka):
    content, rows = "id;note\n1;1,50\n", [{"id": "1", "note": "1,50"}]
    assert [json.loads(value) for value in from_input(culvert, kafka, content)[1]] == rows
    assert from_file(culvert, kafka, content, QUOTED_CSV)[1] == rows
    result, messages = from_input(culvert, kafka, content, schema=schema_of(id="int", note="double"))
    assert (result.returncode, "decimal comma" in result.stderr, messages) == (1, True, [])


def test_an_inch_mark_joins_neither_cells_nor_rows(culvert, kafka):
    content = 'id,note\n5" disk,3" disk\n8" disk,a\n9"" disk,"b,c"\n'
    rows = [
        {"id": '5" disk', "note": '3" disk'},
        {"id": '8" disk', "note": "a"},
        {"id": '9"" disk', "note": "b,c"},
    ]
    assert [json.loads(value) for value in from_input(culvert, kafka, content)[1]] == rows
    assert from_file(culvert, kafka, content, QUOTED_CSV)[1] == rows


def test_a_sep_line_beyond_ascii_is_read_or_named(culvert, kafka):
    content = "sep=§\nid§note\n1§a\n"
    assert from_file(culvert, kafka, content, QUOTED_CSV)[1] == [{"id": "1", "note": "a"}]
    result, messages = from_input(culvert, kafka, content)
    assert ("`§` is not in ASCII" in result.stderr, messages) == (True, [])


def test_a_named_separator_beats_the_files_own(culvert, kafka):
    content, rows = "sep=;\nid,note\n1,a;b\n", [{"id": "1", "note": "a;b"}]
    assert [json.loads(value) for value in from_input(culvert, kafka, content, "--delimiter", ",")[1]] == rows
    assert from_file(culvert, kafka, content, QUOTED_CSV | {"format": "delimited", "delimiter": ","})[1] == rows


def test_another_separator_can_be_named_and_a_schema_orders_the_fields(culvert, kafka):
    schema = schema_of(id="long", note="string", more=["null", "int"])
    _, messages = from_input(culvert, kafka, 'NOTE ;id;\n"a ""b""";7;\n', "--delimiter", ";", schema=schema)
    assert messages == ['{"id":7,"note":"a \\"b\\"","more":null}']


def test_a_header_may_differ_in_case_but_not_hide_spaces_in_the_values(culvert, kafka):
    assert from_input(culvert, kafka, "ID,NOTE\n1,a\n", key="id", format="CSV")[1] == ["1,a"]
    result, messages = from_input(culvert, kafka, "id, note\n1, a\n")
    assert ("line 1: a space follows each separator" in result.stderr, messages) == (True, [])


def test_only_csv_holds_what_is_not_a_finite_number(culvert, kafka):
    content, schema = "x\n-0\n-Infinity\nNaN\n", schema_of(x="double")
    assert from_input(culvert, kafka, content, schema=schema, format="CSV")[1] == ["-0.0", "-Infinity", "NaN"]
    assert (
        "line 3: field `x`: JSON cannot hold -Infinity" in from_input(culvert, kafka, content, schema=schema)[0].stderr
    )


def test_jsonl_keeps_its_digits_and_for_csv_its_first_fields(culvert, kafka):
    content = '\ufeff{"b": 1.50, "a": 12345678901234567890}\r\n\r\n{"a": {"x": [1]}}\r\n{"c": 1}\r\n{"a": }'
    result, messages = from_input(culvert, kafka, content)
    assert messages == ['{"b":1.50,"a":12345678901234567890}', '{"a":{"x":[1]}}', '{"c":1}']
    assert "line 5: bad JSON at byte 6: expected a value" in result.stderr
    result, messages = from_input(culvert, kafka, content, format="CSV")
    assert messages == ["1.50,12345678901234567890", ',{"x":[1]}']
    assert "line 4: the first line has no `c`" in result.stderr


def test_valid_jsonl_passes_unchanged_and_the_rest_stops_the_job(culvert, kafka):
    values = ['"cut \\ud83d"', "[" * 990 + "]" * 990, "-0.0", '{"$serde_json::private::Number":"1"}', "1E+2000"]
    lines = [f'{{"v":{value}}}' for value in values]
    assert from_input(culvert, kafka, "\n".join(lines))[1] == lines
    for line, words in [('{"v":1}{"v":2}', "more text follows"), ('{"zip":01234}', "a number has a leading zero")]:
        result, messages = from_input(culvert, kafka, line)
        assert (result.returncode, f"line 1: {words}" in result.stderr, messages) == (1, True, [])


def typed_file(kind):
    row = {"id": 1, "day": date(2024, 1, 2), "price": Decimal("-1.50"), "tags": ["a", None], "inner": {"z": 0.5}}
    content = io.BytesIO()
    if kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row] * 3000), content, row_group_size=1000)
        return content.getvalue()
    schema = schema_of(
        id="long",
        day={"type": "int", "logicalType": "date"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2},
        tags={"type": "array", "items": ["null", "string"]},
        inner={"type": "record", "name": "Inner", "fields": [{"name": "z", "type": "double"}]},
    )
    fastavro.writer(content, json.loads(schema), [row] * 3000, codec=kind)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["parquet", "null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_typed_files_come_from_standard_input(kind, culvert, kafka):
    topic = new_topic(kafka)
    with culvert.write("piped", typed_file(kind)).open() as stdin:
        assert cdap(culvert, kafka_sink(kafka.bootstrap, topic), stdin=stdin).returncode == 0
    assert values_in(kafka, topic) == ['{"id":1,"day":19724,"price":-1.50,"tags":["a",null],"inner":{"z":0.5}}'] * 3000


@pytest.mark.parametrize("kind", ["parquet", "deflate"])
def test_a_damaged_typed_file_never_crashes_the_job(kind, culvert, kafka):
    whole, rng, sink = typed_file(kind), random.Random(1), kafka_sink(kafka.bootstrap, new_topic(kafka))
    assert cdap(culvert, sink, "--input", culvert.write("cut", whole[:-9])).returncode == 1
    for _ in range(8):
        at = rng.randrange(4, len(whole))
        damaged = culvert.write("damaged", whole[:at] + rng.randbytes(3) + whole[at + 3 :])
        assert cdap(culvert, sink, "--input", damaged).returncode in (0, 1)


def test_the_file_source_picks_its_files(culvert, kafka):
    for name in ["d/b.tsv", "d/_SUCCESS", "d/.hidden", "d/skipped.txt", "d/deep/c.tsv"]:
        culvert.write(name, "TRUE\t1.5\n")
    culvert.write("d/a.tsv.gz", gzip.compress(b"no\n"))
    price = ["null", {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}]
    schema = schema_of(on="boolean", file="string", price=price)
    source = {"format": "tsv", "schema": schema, "fileRegex": r".*\.tsv.*", "pathField": "file", "filenameOnly": "true"}

    def rows(**more):
        return [tuple(row.values()) for row in from_source(culvert, kafka, "File", source | more)[1]]

    assert rows(path="d") == [(False, "a.tsv.gz", None), (True, "b.tsv", 1.5)]
    assert len(rows(path=f"file://{culvert.folder}/d", recursive="true")) == 3
    assert rows(path="d/*/*", filenameOnly="false") == [(True, f"file:{culvert.folder}/d/deep/c.tsv", 1.5)]
    assert "there is no file at none" in from_source(culvert, kafka, "File", source | {"path": "none"})[0].stderr
    assert (
        from_source(culvert, kafka, "File", source | {"path": "none", "ignoreNonExistingFolders": "true"})[0].returncode
        == 0
    )


@pytest.mark.parametrize(
    ("content", "properties", "expected"),
    [
        ("a\r\nb", {"format": "text"}, [{"offset": 0, "body": "a"}, {"offset": 3, "body": "b"}]),
        (b"\x01\xff", {"format": "blob"}, [{"body": [1, -1]}]),
        (
            b"1::caf\xe9",
            {"format": "delimited", "delimiter": "::", "fileEncoding": "ISO-8859-1", "schema": ID_AND_NOTE},
            [{"id": "1", "note": "café"}],
        ),
        ("1\ta", {"format": "delimited", "delimiter": "\\t", "schema": ID_AND_NOTE}, [{"id": "1", "note": "a"}]),
        ('id,note\n1,"a ""b"", c"', QUOTED_CSV, [{"id": "1", "note": 'a "b", c'}]),
        (
            'id,note\n"",say "a,b"\n',
            QUOTED_CSV | {"schema": schema_of(id=["string", "null"], note="string")},
            [{"id": None, "note": 'say "a,b"'}],
        ),
        (
            "1,t\nYes,0",
            {"format": "csv", "schema": schema_of(a="boolean", b="boolean")},
            [{"a": True, "b": True}, {"a": True, "b": False}],
        ),
        ("1,maybe", {"format": "csv", "schema": schema_of(a="boolean", b="boolean")}, []),
        (
            '{"ID": 5.0, "other": 1}',
            {"format": "json", "schema": schema_of(id="long", n=["int", "null"])},
            [{"id": 5, "n": None}],
        ),
    ],
)
def test_the_file_sources_formats(content, properties, expected, culvert, kafka):
    assert from_file(culvert, kafka, content, properties)[1] == expected


def test_the_database_source_reads_its_query_once(culvert, kafka, database):
    columns = f"order_id int, price decimal(6,2), day date, at {database.timestamp}, note text"
    database.execute(
        f"create table t ({columns})", "insert into t values (1, -1.5, '2024-01-02', '1970-01-01 09:00:01.5', null)"
    )
    source = {
        "jdbcPluginName": database.kind,
        "connectionString": database.url,
        "user": database.name,
        "connectionArguments": f"password={PASSWORD};",
        "importQuery": "select * from t where $CONDITIONS",
        "numSplits": "4",
        "columnNameCase": "upper",
        "patternToReplace": "order_",
    }
    _, rows = from_source(culvert, kafka, "Database", source, environment={"TZ": "Asia/Tokyo"})
    assert rows == [{"ID": 1, "PRICE": -1.5, "DAY": 19724, "AT": 1_500_000, "NOTE": None}]
    schema = schema_of(AT={"type": "long", "logicalType": "timestamp-millis"}, PRICE="double")
    assert from_source(culvert, kafka, "Database", source | {"schema": schema})[1] == [
        {"AT": 32_401_500, "PRICE": -1.5}
    ]


def test_the_database_source_reads_arrays_and_names_a_refused_login(culvert, kafka, postgres):
    source = {
        "connectionString": postgres.url,
        "user": postgres.name,
        "password": PASSWORD,
        "importQuery": "select array[1, null] as a, interval '90 seconds' as b",
    }
    assert from_source(culvert, kafka, "Database", source)[1] == [{"a": [1, None], "b": "00:01:30"}]
    result, _ = from_source(culvert, kafka, "Database", source | {"password": "hush"})
    assert ("check `user` and `password`" in result.stderr, "hush" in result.stderr) == (True, False)
