"""Protobuf classes for Confluent's serializers, compiled from text by protoc."""

import subprocess
import tempfile
from pathlib import Path

from confluent_kafka.schema_registry.confluent import meta_pb2
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from google.protobuf import descriptor_pb2, timestamp_pb2, wrappers_pb2
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from google.type import date_pb2, timeofday_pb2

from harness import provision

# The makers' own descriptors, so that Culvert's bundled declarations are checked against them.
WELL_KNOWN = [descriptor_pb2, timestamp_pb2, wrappers_pb2, date_pb2, timeofday_pb2, meta_pb2, decimal_pb2]


def message_class(name, source, imports=None):
    """The class of the message with that full name. `imports` maps paths to sources."""
    known = descriptor_pb2.FileDescriptorSet()
    for module in WELL_KNOWN:
        known.file.add().ParseFromString(module.DESCRIPTOR.serialized_pb)
    protoc = provision._conda_prefix("protoc", "libprotobuf") / "bin" / "protoc"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "known").write_bytes(known.SerializeToString())
        for path, text in ({"root.proto": source} | (imports or {})).items():
            Path(folder, path).write_text(text)
        options = ["-I.", "--descriptor_set_in=known", "--descriptor_set_out=compiled", "--include_imports"]
        subprocess.run([protoc, *options, "root.proto"], cwd=folder, check=True)
        compiled = descriptor_pb2.FileDescriptorSet.FromString(Path(folder, "compiled").read_bytes())
    pool = DescriptorPool()
    for file in compiled.file:
        pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(name))
