"""Configs for the two batch jobs."""

from harness.kafka import Record
from harness.names import unique_name
from harness.store import ACCESS_KEY, SECRET_KEY

CSV_FILES = {"type": "file", "path_prefix": "out/part", "file_ext": "csv", "formatter": {"type": "csv"}}


def new_topic(kafka, values=(), partitions=1, settings=None):
    """A topic whose partitions have been given `values` in turn."""
    topic = unique_name()
    kafka.create_topic(topic, partitions, settings)
    append(kafka, topic, values, partitions)
    return topic


def append(kafka, topic, values, partitions=1):
    kafka.produce(Record(topic, value, number % partitions) for number, value in enumerate(values))


def numbered(start, end):
    return [b"%d" % number for number in range(start, end)]


def kafka_input(brokers, topic, **more):
    """Embulk's original input. It reads the values, from the first on, in a group that is named as the topic."""
    own = {"topics": [topic], "columns": ["value"], "load_from_beginning": True, "kafka_group_id": topic}
    return {"type": "kafka", "broker_list": brokers} | own | more


def s3_output(endpoint, bucket, **more):
    keys = {"access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY}
    return CSV_FILES | {"type": "s3", "bucket": bucket, "endpoint": endpoint, "file_ext": ".csv"} | keys | more


def embulk(culvert, config, *arguments, command="run", **options):
    return culvert.execute("embulk", command, culvert.write("job.yml", config), *arguments, **options)


def kafka_sink(brokers, topic, **more):
    properties = {"referenceName": "test", "brokers": brokers, "topic": topic, "format": "JSON"} | more
    return {"name": "Kafka", "type": "batchsink", "properties": properties}


def pipeline(source, properties, sink):
    """As CDAP exports it, with the stages in another order than they run in."""
    plugins = {"to": sink, "from": {"name": source, "type": "batchsource", "properties": properties}}
    stages = [{"name": name, "plugin": plugin} for name, plugin in plugins.items()]
    return {"name": "test", "config": {"stages": stages, "connections": [{"from": "from", "to": "to"}]}}


def cdap(culvert, config, *arguments, **options):
    return culvert.execute("cdap", "run", culvert.write("job.json", config), *arguments, **options)


def values_in(kafka, topic):
    return [record.value.decode() for record in kafka.read(topic)]
