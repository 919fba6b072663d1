"""MIT's KDC as a child process, with a realm of its own."""

import os
import socket
import subprocess
from pathlib import Path

from harness import provision
from harness.servers import Server, free_port

REALM = "CULVERT.TEST"


class Kdc(Server):
    """Clients find it through `config`, a krb5.conf."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._port, self.config = free_port(), folder / "krb5.conf"
        address = f"127.0.0.1:{self._port}"
        self.config.write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\ndns_lookup_kdc = false\ndns_lookup_realm = false\n"
            f"dns_canonicalize_hostname = false\nrdns = false\nudp_preference_limit = 1\n"
            f"[realms]\n{REALM} = {{\nkdc = {address}\n}}\n"
        )
        profile = folder / "kdc.conf"
        profile.write_text(
            f"[kdcdefaults]\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n[logging]\nkdc = STDERR\n"
            f"[realms]\n{REALM} = {{\ndatabase_name = {folder}/principals\nkey_stash_file = {folder}/stash\n}}\n"
        )
        self._environment = {"KRB5_CONFIG": str(self.config), "KRB5_KDC_PROFILE": str(profile)}
        self._administer("kdb5_util", "create", "-s", "-P", "master-key")

    def keytab(self, principal: str, name: str) -> Path:
        """Adds a principal, and saves its key in the file `name`."""
        self._administer("kadmin.local", "addprinc", "-randkey", principal)
        self._administer("kadmin.local", "ktadd", "-k", str(self.folder / name), principal)
        return self.folder / name

    def start(self) -> None:
        self._launch([provision.kerberos() / "sbin" / "krb5kdc", "-n"], self._environment)

    def _ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _administer(self, program: str, *arguments: str) -> None:
        command = [str(provision.kerberos() / "sbin" / program), *arguments]
        subprocess.run(command, env=os.environ | self._environment, capture_output=True, check=True)
