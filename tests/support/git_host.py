"""A git host on loopback, which wants to know who asks: OpenSSH's server, or git's own HTTP backend behind TLS."""

import getpass
import os
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.backstage import eventually
from support.certificates import self_signed
from support.servers import free_port, is_listening, running

LOGIN = "deploy:an-invented-token"


@dataclass
class GitHost:
    folder: Path
    address: str
    steps: list[dict[str, str]]
    """Environments of git: one that knows nothing of the host, one that trusts it, and one that it also admits."""

    def new_repository(self, name, branch="main"):
        subprocess.run(["git", "init", "--quiet", "--bare", "-b", branch, self.folder / name], check=True)
        return f"{self.address}/{name}"


@contextmanager
def over_ssh(program, folder):
    port, sshd = free_port(), program("sshd")
    for name in ("host", "user"):
        subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if not os.geteuid():
        Path("/run/sshd").mkdir(exist_ok=True)  # As root, it does not start without this.
    settings = f"ListenAddress=127.0.0.1:{port} HostKey={folder}/host AuthorizedKeysFile={folder}/user.pub"
    settings += " StrictModes=no PidFile=none PasswordAuthentication=no KbdInteractiveAuthentication=no"
    ssh = "ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none"
    knowing = [("none", "absent"), (folder / "known_hosts", "absent"), (folder / "known_hosts", "user")]
    steps = [{"GIT_SSH_COMMAND": f"{ssh} -o UserKnownHostsFile={hosts} -i {folder / key}"} for hosts, key in knowing]
    with running(sshd, "-D", "-f", os.devnull, *(f"-o{each}" for each in settings.split())):
        eventually(lambda: is_listening(port))
        yield GitHost(folder, f"ssh://{getpass.getuser()}@127.0.0.1:{port}{folder}", steps)


@contextmanager
def over_https(program, folder):
    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {b64encode(LOGIN.encode()).decode()}":
                self.answer(b"401", b'WWW-Authenticate: Basic realm="git"', b"")
                return
            path, _, query = self.path.partition("?")
            env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": folder, "GIT_HTTP_EXPORT_ALL": "1"}
            env |= {"REMOTE_USER": "deploy", "REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            env |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in self.headers.items()}
            env["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
            head, _, content = answer.partition(b"\r\n\r\n")
            self.answer(head[8:11] if head.startswith(b"Status: ") else b"200", head, content)

        def answer(self, status, head, content):
            self.wfile.write(
                b"HTTP/1.0 %s -\r\n%s\r\nContent-Length: %d\r\n\r\n" % (status, head, len(content)) + content
            )

        def do_POST(self):
            self.do_GET()

    certificate, key = self_signed(program("openssl"), folder)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        server.socket, host = tls.wrap_socket(server.socket, server_side=True), f"127.0.0.1:{server.server_port}"
        (folder / "logins").write_text(f"https://{LOGIN}@{host}\n")
        trusting = {"GIT_SSL_CAINFO": str(certificate)}
        helper = {"COUNT": "1", "KEY_0": "credential.helper", "VALUE_0": f"store --file {folder}/logins"}
        steps = [{}, trusting, trusting | {f"GIT_CONFIG_{name}": value for name, value in helper.items()}]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield GitHost(folder, f"https://{host}", steps)
        finally:
            server.shutdown()
