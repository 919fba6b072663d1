"""The broker's settings for tests."""

from harness.servers import KafkaServer

LARGEST_RECORD_BYTES = 32 << 20


def small_broker(folder):
    """A broker that starts quickly and takes huge records."""
    settings = {
        "message.max.bytes": LARGEST_RECORD_BYTES,
        "log.cleaner.enable": "false",
        "log.index.size.max.bytes": 1 << 20,
    }
    return KafkaServer(folder, settings, ["-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
