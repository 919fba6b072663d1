"""The broker's settings for tests."""

import subprocess
from pathlib import Path

from harness import provision
from harness.servers import KafkaServer

LARGEST_RECORD_BYTES = 32 << 20
LEAN_JAVA = ["-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def small_broker(folder, more_settings=None, java_options=(), **more):
    """A broker that starts quickly and takes huge records."""
    settings = {
        "message.max.bytes": LARGEST_RECORD_BYTES,
        "log.cleaner.backoff.ms": 1000,
        "log.cleaner.dedupe.buffer.size": 4 << 20,
        "log.index.size.max.bytes": 1 << 20,
    }
    return KafkaServer(folder, settings | (more_settings or {}), [*LEAN_JAVA, *java_options], **more)


def compile_for_broker(source, folder):
    """Compiles a broker's plug-in into `folder`."""
    javac = [provision.java(), "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none", "-d", folder]
    jars = Path(provision.kafka_classpath()).parent.glob("kafka-clients-*.jar")
    subprocess.run([*javac, "-cp", *jars, source], check=True)
