"""A broker that enforces permissions."""

from contextlib import contextmanager

from confluent_kafka.admin import AclBinding, AclOperation, AclPermissionType, ResourcePatternType, ResourceType

from harness.kafka import Kafka
from harness.servers import free_port
from support.broker import small_broker
from support.secured import PASSWORD, PLAIN


def grant(kafka, kind, name, operations, pattern="LITERAL"):
    resource = ResourceType[kind], name, ResourcePatternType[pattern]
    rights = [
        AclBinding(*resource, "User:ann", "*", AclOperation[it], AclPermissionType.ALLOW) for it in operations.split()
    ]
    for outcome in kafka.admin.create_acls(rights).values():
        outcome.result()


@contextmanager
def guarded_broker(folder):
    """A broker's superuser, and the worker settings of one who has no permission yet."""
    address = f"127.0.0.1:{free_port()}"
    strict = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": f'{PLAIN} user_ann="{PASSWORD}";',
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
    }
    login = {
        "bootstrap.servers": address,
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.jaas.config": f'{PLAIN} username="ann" password="{PASSWORD}";',
    }
    with small_broker(folder, strict, listeners=[f"SASL_PLAINTEXT://{address}"]) as broker:
        yield Kafka(broker.bootstrap), login
