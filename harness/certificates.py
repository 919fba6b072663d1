"""A certificate authority for one test or benchmark."""

import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

from harness import provision

LOOPBACK = x509.IPAddress(ip_address("127.0.0.1"))


@dataclass
class Identity:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @classmethod
    def create(cls, name: str, authority: Self | None = None, host: x509.GeneralName = LOOPBACK) -> Self:
        """Without an `authority`, it is one."""
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        subject = x509.Name.from_rfc4514_string(f"CN={name}")
        builder = x509.CertificateBuilder(
            issuer_name=authority.certificate.subject if authority else subject,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        builder = builder.add_extension(x509.BasicConstraints(ca=not authority, path_length=None), critical=True)
        builder = builder.add_extension(x509.SubjectAlternativeName([host]), critical=False)
        return cls(key, builder.sign(authority.key if authority else key, hashes.SHA256()))

    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    def key_pem(self, password: str | None = None) -> bytes:
        lock = serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
        return self.key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)

    def key_der(self) -> bytes:
        form = serialization.PrivateFormat.PKCS8
        return self.key.private_bytes(serialization.Encoding.DER, form, serialization.NoEncryption())

    def keystore(self, password: str) -> bytes:
        encryption = serialization.BestAvailableEncryption(password.encode())
        return pkcs12.serialize_key_and_certificates(b"own", self.key, self.certificate, None, encryption)

    def truststore(self, password: str) -> bytes:
        encryption = serialization.BestAvailableEncryption(password.encode())
        return pkcs12.serialize_java_truststore([pkcs12.PKCS12Certificate(self.certificate, b"ca")], encryption)


def as_jks(store: str | Path, password: str, key_password: str | None = None) -> str:
    """The path of a copy of a PKCS12 file, which Java has converted."""
    keytool, copy = provision.java().resolve().with_name("keytool"), f"{store}.jks"
    source = ["-srckeystore", str(store), "-srcstorepass", password]
    target = ["-destkeystore", copy, "-deststoretype", "JKS", "-deststorepass", password]
    key = ["-srcalias", "own", "-destkeypass", key_password] if key_password else []
    subprocess.run([keytool, "-importkeystore", *source, *target, *key], capture_output=True, check=True)
    return copy
