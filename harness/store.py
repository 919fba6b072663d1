"""An S3 server, as its clients see it."""

from collections.abc import Iterator

import boto3
from botocore.config import Config

ACCESS_KEY = "culvert"
SECRET_KEY = "culvert-secret"
REGION = "us-east-1"
S3_SINK = "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector"
CONFLUENT_S3_SINK = "io.confluent.connect.s3.S3SinkConnector"


class Store:
    """Buckets and objects on one server, with its root credentials."""

    def __init__(self, endpoint: str, authority_file: str | None = None) -> None:
        self.endpoint = endpoint
        self.s3 = boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name=REGION,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            verify=authority_file,
            config=Config(proxies={}),
        )

    def sink_config(self, bucket: str) -> dict[str, object]:
        """The keys that point an S3 sink at a bucket of this server."""
        return {
            "connector.class": S3_SINK,
            "aws.s3.endpoint": self.endpoint,
            "aws.s3.region": REGION,
            "aws.s3.bucket.name": bucket,
            "aws.access.key.id": ACCESS_KEY,
            "aws.secret.access.key": SECRET_KEY,
        }

    def confluent_sink_config(self, bucket: str) -> dict[str, object]:
        """The same for Confluent's sink."""
        return {
            "connector.class": CONFLUENT_S3_SINK,
            "storage.class": "io.confluent.connect.s3.storage.S3Storage",
            "store.url": self.endpoint,
            "s3.region": REGION,
            "s3.bucket.name": bucket,
            "aws.access.key.id": ACCESS_KEY,
            "aws.secret.access.key": SECRET_KEY,
        }

    def create_bucket(self, bucket: str) -> None:
        self.s3.create_bucket(Bucket=bucket)

    def remove_bucket(self, bucket: str) -> None:
        for name in self.sizes(bucket):
            self.s3.delete_object(Bucket=bucket, Key=name)
        self.s3.delete_bucket(Bucket=bucket)

    def sizes(self, bucket: str) -> dict[str, int]:
        """Each object's stored size, by name."""
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        return {entry["Key"]: entry["Size"] for page in pages for entry in page.get("Contents", [])}

    def read(self, bucket: str, name: str) -> bytes:
        return bytes(self.s3.get_object(Bucket=bucket, Key=name)["Body"].read())

    def objects(self, bucket: str) -> Iterator[tuple[str, bytes]]:
        """Names and stored bytes, one object in memory at a time."""
        for name in self.sizes(bucket):
            yield name, self.read(bucket, name)
