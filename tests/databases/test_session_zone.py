"""MySQL's and MariaDB's TIMESTAMP, on a server whose zone is not `db.timezone`."""

from datetime import UTC, datetime

import pytest

from support.jdbc import BY_TIME, ONCE, TableSink, TableSource

TIMESTAMP = {"type": "int64", "optional": True, "name": "org.apache.kafka.connect.data.Timestamp"}
# New York's changes of 2024: to summer time, and back.
SPRING, AUTUMN = 1_710_054_000, 1_730_613_600
HOUR = 3600


@pytest.fixture(params=["mysql", "mariadb"])
def eastern(request):
    """A database whose URL's sessions are five hours west of UTC, and four in the summer of 2024.

    The zone has the database's name, so only the server knows its rules.
    """
    database = request.getfixturevalue(request.param)
    database.execute(
        "insert into mysql.time_zone (Use_leap_seconds) values ('N')",
        "set @zone = last_insert_id()",
        f"insert into mysql.time_zone_name values ('{database.name}', @zone)",
        f"""insert into mysql.time_zone_transition_type
            values (@zone, 0, {-5 * HOUR}, 0, 'EST'), (@zone, 1, {-4 * HOUR}, 1, 'EDT')""",
        f"insert into mysql.time_zone_transition values (@zone, {SPRING}, 1), (@zone, {AUTUMN}, 0)",
    )
    database.url += f"?sessionVariables=time_zone='{database.name}'"
    return database


def insert(database, rows):
    """Adds rows of an id and a second since the epoch."""
    values = ", ".join(f"({id}, from_unixtime({second}))" for id, second in rows)
    database.execute("set time_zone = '+00:00'", f"insert into t (id, changed) values {values}")


def test_source_and_sink_keep_instants_in_every_season(culvert, kafka, eastern):
    seconds = [1, SPRING - 1, SPRING, AUTUMN - HOUR - 1, AUTUMN + HOUR, 2**31 - 1]
    columns = "(id int, changed timestamp(3) null, wall datetime default '2024-07-01 12:00:00')"
    eastern.execute(f"create table t {columns}", f"create table target {columns}")
    insert(eastern, enumerate(seconds))
    table = TableSource(kafka, eastern, ONCE | {"table.whitelist": "t"})
    query = TableSource(kafka, eastern, ONCE | {"query": "select * from t order by id"})
    sink = TableSink(kafka, eastern)
    sink.send_rows([{"id": id, "changed": it * 1000} for id, it in enumerate(seconds)], {"changed": TIMESTAMP})

    worker = culvert.start(table, query)
    noon = datetime(2024, 7, 1, 12, tzinfo=UTC).timestamp() * 1000
    expected = [{"id": id, "changed": second * 1000, "wall": noon} for id, second in enumerate(seconds)]
    assert table.wait_for(worker, "t", len(seconds)) == expected
    assert query.wait_for(worker, "", len(seconds)) == expected

    culvert.drain(sink)
    assert eastern.execute("select unix_timestamp(changed) from target order by id") == [(it,) for it in seconds]
    listing = culvert.execute("check", "--connect", *culvert.files(table)).stdout
    assert "it keeps its instant, which Java's source shifts by -300 minutes" in listing


def test_the_first_time_is_an_instant_and_the_offset_is_a_wall_time_as_in_java(culvert, kafka, eastern):
    eastern.execute("create table t (id int, changed timestamp(3) not null default now(3))")
    insert(eastern, [(1, SPRING - 3 * HOUR), (2, SPRING - HOUR)])
    since = TableSource(kafka, eastern, BY_TIME | {"timestamp.initial": (SPRING - 2 * HOUR) * 1000})
    from_now = TableSource(kafka, eastern, BY_TIME | {"timestamp.initial": -1})
    worker = culvert.serve()
    for source in (since, from_now):
        worker.api.put(source.config)

    def offsets(source):
        return [
            it["offset"]["timestamp"]
            for it in worker.api.call_json("GET", f"/connectors/{source.name}/offsets")["offsets"]
        ]

    assert since.wait_for_ids(worker, "t", 1) == [2]
    worker.wait_until(lambda: offsets(since) == [(SPRING - 6 * HOUR) * 1000], "the offset of the row")
    worker.wait_until(lambda: offsets(from_now), "a start")
    eastern.execute("insert into t (id) values (3)")
    assert from_now.wait_for_ids(worker, "t", 1) == [3]


def test_no_row_is_lost_in_the_hour_that_the_server_repeats(culvert, kafka, eastern):
    eastern.execute("create table t (id int, changed timestamp not null default now(), key (changed))")
    source, offsets = TableSource(kafka, eastern, BY_TIME), {"offset.storage.file.filename": culvert.folder / "kept"}
    for rows, present, expected in [
        ([(1, AUTUMN - HOUR - 600), (2, AUTUMN - 1200)], AUTUMN - 900, {1}),
        ([(3, AUTUMN - HOUR - 300), (4, AUTUMN + 600)], AUTUMN + 3000, {1, 3}),
        ([(5, AUTUMN + 3300), (6, AUTUMN + HOUR + 60)], AUTUMN + HOUR + 300, {1, 2, 3, 4, 5, 6}),
    ]:
        insert(eastern, rows)
        source.config["connection.url"] = f"{eastern.url},timestamp={present}"
        worker = culvert.start(source, settings=offsets)
        source.wait_for(worker, "t", len(expected))
        assert worker.stop() == 0
        assert sorted(row["id"] for row in source.rows("t")) == sorted(expected)
