"""A real Mosquitto on the loopback interface, with a subscriber that misses nothing."""

import ipaddress
import json
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from paho.mqtt import client as paho

from tests.support.needs import need_tool

HOST = "127.0.0.1"
USER, PASSWORD = "imker", 'br0ker "pass" wörd'
_LIMIT_S = 20


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


class Authority:
    def __init__(self, name="Apiary"):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.pem = self._sign(self._name, self._key, x509.BasicConstraints(True, None), 30)

    def issue(self, address=HOST, days_left=30):
        """Return a server's key and certificate, as one PEM."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        private = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        subject = x509.Name.from_rfc4514_string("CN=broker")
        return private + self._sign(subject, key, names, days_left)

    def _sign(self, subject, key, extension, days_left):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self._name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            now - timedelta(10),
            now + timedelta(days_left),
        )
        signed = builder.add_extension(extension, True).sign(self._key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)


class Mosquitto:
    """`port` is open to all, `login_port` needs USER, and `tls_port` needs both USER and TLS."""

    def __init__(self, folder, certificate=None):
        self._program = need_tool("mosquitto")
        self._folder = folder
        self._process = None
        self.port, self.login_port, self.tls_port = free_port(), free_port(), free_port()
        folder.mkdir(exist_ok=True)
        users = folder / "users"
        subprocess.run(
            [need_tool("mosquitto_passwd"), "-c", "-b", users, USER, PASSWORD], check=True
        )
        self._access_list = folder / "access"
        self._access_list.write_text(f"user {USER}\ntopic readwrite #\n")
        lines = [
            "per_listener_settings true",
            "user root",  # Started as root, it would become a user who cannot read the folder.
            "persistence true",
            f"persistence_location {folder}/",
            "max_queued_messages 0",
            "set_tcp_nodelay true",
            "log_dest none",
            *(f"listener {self.port} {HOST}", "allow_anonymous true"),
            *(f"listener {self.login_port} {HOST}", f"password_file {users}"),
            f"acl_file {self._access_list}",
        ]
        if certificate:
            pem = folder / "broker.pem"
            pem.write_bytes(certificate)
            lines += [f"listener {self.tls_port} {HOST}", f"password_file {users}"]
            lines += [f"certfile {pem}", f"keyfile {pem}"]
        (folder / "mosquitto.conf").write_text("\n".join([*lines, ""]), "utf-8")
        self.start()
        self.received = []
        self.read()

    def start(self):
        self._process = subprocess.Popen([self._program, "-c", self._folder / "mosquitto.conf"])
        deadline = time.monotonic() + _LIMIT_S
        while True:
            try:
                return socket.create_connection((HOST, self.port)).close()
            except ConnectionRefusedError:
                assert self._process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)

    def allow_only(self, *topics):
        """Change what the login on `login_port` may write to."""
        self.stop()
        lines = [f"user {USER}", *(f"topic write {topic}" for topic in topics), ""]
        self._access_list.write_text("\n".join(lines))
        self.start()

    def stop(self):
        self._process.terminate()
        self._process.wait(_LIMIT_S)

    def read(self, ending=""):
        """Return the topic and JSON of every message so far whose topic has this ending."""
        self.received += self._fetch("database", keeps_session=True)
        return [
            (each.topic, json.loads(each.payload.decode()))
            for each in self.received
            if each.topic.endswith(ending) and not each.retain
        ]

    def payloads(self, ending):
        return [payload for _, payload in self.read(ending)]

    def retained(self):
        return {each.topic: json.loads(each.payload) for each in self._fetch("newcomer")}

    def _fetch(self, name, keeps_session=False):
        messages = []
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, not keeps_session)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.connect(HOST, self.port)
        client.subscribe("#", qos=1)
        deadline = time.monotonic() + _LIMIT_S
        # The broker keeps the order. All that was waiting comes before the first mark, and it has
        # the acknowledgements of those before it sends the second.
        for mark in (f"end/{uuid4()}", f"end/{uuid4()}"):
            client.publish(mark, "{}", qos=1)
            while not (messages and messages[-1].topic == mark):
                assert client.loop(0.1) == 0 and time.monotonic() < deadline
        client.disconnect()
        return [each for each in messages if not each.topic.startswith("end/")]
