"""Other people's servers, on loopback, for as long as a test needs them."""

import socket
import subprocess
from contextlib import contextmanager

from support.backstage import eventually

CADDYFILE = """{{
    admin off
    auto_https off
}}
https://:{port} {{
    bind 127.0.0.1
    tls {folder}/certificate.pem {folder}/key.pem
    reverse_proxy {upstream}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def running(*argv, **options):
    with subprocess.Popen(list(map(str, argv)), stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def caddy(program, folder, port, upstream):
    """A TLS proxy, with the certificate that `self_signed` has put in the folder."""
    (folder / "Caddyfile").write_text(CADDYFILE.format(port=port, folder=folder, upstream=upstream))
    with running(program("caddy"), "run", "--config", folder / "Caddyfile", env={"HOME": folder}):
        eventually(lambda: is_listening(port))
        yield
