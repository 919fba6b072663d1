"""What the JDBC source reads, on every database."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.culvert import await_outage
from support.jdbc import BY_BOTH, BY_ID, BY_TIME, MODES, ONCE, TableSource, add_events, create_events, log_of_failure
from support.manual import example_settings

MANUAL = "docs/jdbc-source.md"
EARLIER, LATER = "2020-01-01 10:00:00", "2020-01-01 11:00:00"


@pytest.mark.parametrize("mode", MODES)
def test_tables_views_and_queries_are_followed_across_a_restart(mode, culvert, kafka, database):
    create_events(database)
    add_events(database, "1960-01-01 00:00:00", EARLIER)
    views = {"table.whitelist": "view_all,events", "inline.views.definitions": "(SELECT id, changed FROM events)"}
    tables = TableSource(kafka, database, MODES[mode] | views)
    query = TableSource(kafka, database, MODES[mode] | {"query": "SELECT * FROM events WHERE id > 0 -- all;"})
    feeds = [(tables, "events"), (tables, "view_all"), (query, "")]
    files = culvert.files(tables, query)
    for count in (2, 3, 4):
        worker = culvert.start_on(files)
        for source, table in feeds:
            assert source.wait_for_ids(worker, table, count) == list(range(1, count + 1))
        assert worker.stop() == 0
        add_events(database, LATER if count == 2 else None)


def test_the_manuals_view_of_a_join_follows_inserts_and_updates_across_a_restart(culvert, kafka, database):
    times = f"created {database.timestamp} not null, modified {database.timestamp}"
    database.execute(
        "create table customers (id int primary key, name varchar(9) not null)",
        f"create table orders (id int primary key, customer_id int, total int, {times})",
        "insert into customers values (1, 'ann')",
        f"insert into orders values (1, 1, 10, '{EARLIER}', null), (2, 1, 20, '{LATER}', null)",
    )
    source = TableSource(kafka, database, example_settings(MANUAL, "Inline views"))
    files = culvert.files(source)
    worker = culvert.start_on(files)
    source.wait_for(worker, "view_orders", 2)
    database.execute(f"update orders set total = 11, modified = {database.now} where id = 1")
    source.wait_for(worker, "view_orders", 3)
    assert worker.stop() == 0
    database.execute(
        f"insert into orders values (3, 1, 30, {database.now}, null)",
        f"update orders set total = 21, modified = {database.now} where id = 2",
    )
    rows = source.wait_for(culvert.start_on(files), "view_orders", 5)
    assert sorted((row["total"], row["name"]) for row in rows) == [(it, "ann") for it in (10, 11, 20, 21, 30)]


def test_bulk_repeats_tables_and_views_and_the_tag_alone_makes_no_view(culvert, kafka, database):
    database.execute("create table view_counts (id int)", "insert into view_counts values (7)")
    real = TableSource(kafka, database, {"mode": "bulk", "table.whitelist": "view_counts"})
    inline = {"inline.view.tag": "v-", "table.whitelist": "v-next", "inline.views.definitions": "(SELECT 8 AS id)"}
    view = TableSource(kafka, database, {"mode": "bulk"} | inline)
    worker = culvert.start(real, view)
    assert real.wait_for_ids(worker, "view_counts", 2)[:2] == [7, 7]
    assert view.wait_for_ids(worker, "v-next", 2)[:2] == [8, 8]


def test_tables_are_spread_over_tasks_and_come_and_go(culvert, kafka, database):
    names = [f"t{number}" for number in range(8)]
    for name in ["left_out", *names[:-1]]:
        create_events(database, name)
        add_events(database, EARLIER, name=name)
    settings = {"mode": "incrementing", "table.blacklist": "left_out", "tasks.max": 3, "table.poll.interval.ms": 200}
    source = TableSource(kafka, database, settings)
    worker = culvert.start(source)
    source.wait_for(worker, "t0", 1)
    database.execute("drop table t0")
    worker.wait_for_log("t0 is gone")
    create_events(database, names[-1])
    add_events(database, EARLIER, name=names[-1])
    assert [source.wait_for_ids(worker, name, 1) for name in names] == [[1]] * 8
    assert source.rows("left_out") == []
    assert len({line.split("number=")[1][0] for line in worker.log().splitlines() if "reading table" in line}) > 1


def test_patterns_choose_tables_and_their_columns(culvert, kafka, database):
    for name, column in [("in_a", "a"), ("in_b", "b"), ("in_c", "c"), ("other", "d")]:
        database.execute(f"create table {name} ({column} int not null)", f"insert into {name} values (1), (2)")
    lists = {"table.include.list": r".*\Qin_\E\p{Lower}", "table.exclude.list": ".*_c", "incrementing.initial": 1}
    source = TableSource(
        kafka, database, lists | {"mode": "incrementing", "incrementing.column.mapping": ".*a:a,.*b:b"}
    )
    worker = culvert.start(source)
    assert [source.wait_for(worker, name, 1) for name in ("in_a", "in_b")] == [[{"a": 2}], [{"b": 2}]]
    assert worker.log().count("reading table") == 2


def test_the_first_of_several_timestamps_counts_and_a_start_can_be_chosen(culvert, kafka, database):
    database.execute(
        f"create table t (id int, modified {database.timestamp}, created {database.timestamp} not null)",
        f"insert into t values (1, '2021-01-01 00:00:00', '{EARLIER}'), (2, null, '{LATER}'), (3, null, '{EARLIER}')",
    )
    settings = BY_TIME | {"timestamp.column.name": "modified, created", "query.suffix": "LIMIT 1"}
    since = TableSource(kafka, database, settings | {"timestamp.initial": 1577872800000})
    from_now = TableSource(kafka, database, settings | {"timestamp.initial": -1})
    worker = culvert.start(since, from_now)
    assert since.wait_for_ids(worker, "t", 2) == [2, 1]
    worker.wait_until(lambda: from_now.name.encode() in next(culvert.folder.glob("*/offsets")).read_bytes(), "a start")
    database.execute(f"insert into t values (4, null, {database.now})")
    assert from_now.wait_for_ids(worker, "t", 1) == [4]


def test_a_schema_pattern_reaches_a_table_of_another_owner(culvert, kafka, postgres):
    postgres.execute(
        "create table events (id int not null)",
        "reset role",
        "create schema sales",
        "create table sales.events as select 5 as id",
        f"grant usage on schema sales to {postgres.name}",
        f"grant select on sales.events to {postgres.name}",
    )
    settings = BY_ID | {"table.whitelist": "events", "validate.non.null": "false"}
    assert "public.events" in log_of_failure(culvert, TableSource(kafka, postgres, settings))
    source = TableSource(kafka, postgres, settings | {"schema.pattern": "sales"})
    assert source.wait_for_ids(culvert.start(source), "events", 1) == [5]


def test_odd_names_stay_names(culvert, kafka, database):
    database.execute(
        """create table "a"";.`b'" ("i"".`d;" int not null)""",
        """insert into "a"";.`b'" values (1)""",
    )
    router = {"type": "org.apache.kafka.connect.transforms.RegexRouter", "regex": '(.*)a".*', "replacement": "$1odd"}
    settings = BY_ID | {"table.whitelist": "a\";.`b'", "incrementing.column.name": 'i".`d;'}
    assert "RegexRouter" in log_of_failure(culvert, TableSource(kafka, database, settings))
    routed = settings | {"transforms": "r"} | {f"transforms.r.{key}": value for key, value in router.items()}
    source = TableSource(kafka, database, routed)
    assert source.wait_for(culvert.start(source), "odd", 1) == [{'i".`d;': 1}]


def test_a_schema_grows_with_its_table_and_for_a_null_from_an_outer_join(culvert, kafka, database):
    create_events(database)
    add_events(database, EARLIER)
    database.execute("create table names (id int not null, name varchar(9) not null)")
    join = "(SELECT e.id, n.name FROM events e LEFT JOIN names n ON n.id = e.id)"
    source = TableSource(
        kafka, database, BY_ID | {"table.whitelist": "events,view_j", "inline.views.definitions": join}
    )
    worker = culvert.start(source)
    assert source.wait_for(worker, "view_j", 1) == [{"id": 1, "name": None}]
    source.wait_for(worker, "events", 1)
    database.execute("alter table events add extra int default 3")
    add_events(database, LATER)
    assert [row.get("extra") for row in source.wait_for(worker, "events", 2)] == [None, 3]


def test_a_value_that_connect_cannot_hold_follows_the_tolerance(culvert, kafka, mysql):
    mysql.execute("create table t (id int primary key, d date)", "insert into t values (1, 0), (2, '1970-01-02')")
    log = log_of_failure(culvert, TableSource(kafka, mysql, BY_ID))
    assert "t, id 1: column `d`" in log
    skipping = TableSource(kafka, mysql, BY_ID | {"errors.tolerance": "all"})
    nulls = TableSource(kafka, mysql, ONCE | {"connection.url": f"{mysql.url}?zeroDateTimeBehavior=convertToNull"})
    worker = culvert.start(skipping, nulls)
    assert skipping.wait_for(worker, "t", 1) == [{"id": 2, "d": 1}]
    assert [row["d"] for row in nulls.wait_for(worker, "t", 2)] == [None, 1]


def test_mistakes_name_their_cause(culvert, kafka, database):
    create_events(database)
    database.execute("create table loose (id int, changed int not null)")
    for settings, words in [
        (BY_ID | {"table.whitelist": "evnets"}, "there is no table `evnets`"),
        (
            BY_ID | {"table.whitelist": "events", "incrementing.column.name": "di"},
            "no column `di`; the nearest is `id`",
        ),
        (BY_BOTH | {"table.whitelist": "loose"}, "`id` may be null"),
        ({"mode": "incrementing", "table.whitelist": "loose"}, "no auto-increment"),
        (BY_ID | {"query": "SELECT id FROM absent"}, "absent"),
    ]:
        assert words in log_of_failure(culvert, TableSource(kafka, database, settings))


def test_a_query_may_have_jdbcs_escapes(culvert, kafka, served_database):
    served_database.execute("create table t as select 1 as id, date '2021-06-02' as day, 'a_b' as name")
    condition = "day > {d '2021-06-01'} and {fn ucase(name)} like 'A|_%' {escape '|'} and name <> '{d ??}'"
    if served_database.kind == "postgres":
        condition += (
            """ and '{"tag": 1}'::jsonb ?? 'tag' and {fn timestampdiff(SQL_TSI_HOUR, day, day + time '3:30')} = 3"""
        )
    source = TableSource(kafka, served_database, BY_ID | {"query": f"select id from t where {condition}"})
    assert source.wait_for_ids(culvert.start(source), "", 1) == [1]


def test_a_negative_delay_reads_times_that_are_ahead_of_the_clock(culvert, kafka, database):
    create_events(database)
    add_events(database, *(f"{datetime.now(UTC) + timedelta(hours=hours):%F %T}" for hours in (1, 3)))
    source = TableSource(kafka, database, BY_BOTH | {"timestamp.delay.interval.ms": -2 * 3_600_000})
    assert source.wait_for_ids(culvert.start(source), "events", 1) == [1]


def test_mariadbs_own_driver_decides_its_types(culvert, kafka, mariadb):
    mariadb.execute(
        "create table t (id int, active boolean, paid bit(1), left_at datetime, flags bit(64))",
        "insert into t values (1, true, 0, '0000-00-00', 200), (2, 2, 1, null, 1)",
    )
    source = TableSource(kafka, mariadb, ONCE)
    rows = [json.dumps(list(row.values())) for row in source.wait_for(culvert.start(source), "t", 2)]
    assert rows == ["[1, true, false, null, 200]", "[2, 2, true, null, 1]"]


def test_an_array_changes_its_dimensions_but_never_its_indexes(culvert, kafka, postgres):
    postgres.execute(
        "create table t (id serial, a int[])",
        "insert into t (a) values ('{1}'), ('{{1},{2}}'), ('[0:0]={1}'), ('{3}')",
    )
    source = TableSource(kafka, postgres, BY_ID | {"errors.tolerance": "all", "errors.log.enable": "true"})
    worker = culvert.start(source)
    assert [row["a"] for row in source.wait_for(worker, "t", 3)] == [[1], [[1], [2]], [3]]
    assert "id 3: column `a`: the array's indexes do not start at 1" in worker.log()


@pytest.mark.long
def test_the_wait_for_a_missing_topic_is_one_outage_however_often_the_source_goes_back(culvert, kafka, postgres):
    create_events(postgres)
    add_events(postgres, None)
    settings = {"table.whitelist": "events", "producer.override.delivery.timeout.ms": 6000}
    source = TableSource(kafka, postgres, BY_ID | settings | {"producer.override.request.timeout.ms": 5000})
    source.config = {key: value for key, value in source.config.items() if not key.startswith("topic.creation.")}
    worker = culvert.serve(source)
    await_outage(worker, source, "broker")
    worker.wait_for_log("going back to the stored offsets")
    assert "the broker is back" not in worker.log()
    kafka.create_topic(f"{source.name}events")
    assert source.wait_for_ids(worker, "events", 1) == [1]
    worker.wait_for_log("the broker is back")
