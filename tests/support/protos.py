"""Protobuf classes for Confluent's serializers, compiled from text by protoc."""

import subprocess
import tempfile
from pathlib import Path

from confluent_kafka.schema_registry.confluent import meta_pb2
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from google.protobuf import descriptor_pb2, duration_pb2, timestamp_pb2, wrappers_pb2
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from google.type import date_pb2, timeofday_pb2

from harness import provision

# Their makers' descriptors, which serve for an import that the folder lacks.
WELL_KNOWN = [descriptor_pb2, duration_pb2, timestamp_pb2, wrappers_pb2, date_pb2, timeofday_pb2, meta_pb2, decimal_pb2]


def compile_files(folder, paths):
    """The descriptors of files under `folder`, each after those that it imports."""
    known = descriptor_pb2.FileDescriptorSet()
    for module in WELL_KNOWN:
        known.file.add().ParseFromString(module.DESCRIPTOR.serialized_pb)
    protoc = provision._conda_prefix("protoc", "libprotobuf") / "bin" / "protoc"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in").write_bytes(known.SerializeToString())
        options = [f"-I{folder}", "--descriptor_set_in=in", "--descriptor_set_out=out", "--include_imports"]
        subprocess.run([protoc, *options, *paths], cwd=scratch, check=True)
        return descriptor_pb2.FileDescriptorSet.FromString(Path(scratch, "out").read_bytes()).file


def message_class(name, source, imports=None):
    """The class of the message with that full name. `imports` maps paths to sources."""
    pool = DescriptorPool()
    with tempfile.TemporaryDirectory() as folder:
        for path, text in ({"root.proto": source} | (imports or {})).items():
            Path(folder, path).write_text(text)
        for file in compile_files(folder, ["root.proto"]):
            pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(name))
