"""git as people have it: a larger repository, signing, and a remote that wants a password."""

import os
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.backstage import request
from support.landing import gates, writes
from support.reviewing import handed_in
from support.sources import ACTION, ASKING, SUITE, answer, returning, set_answer


def test_an_account_in_a_subfolder_lands_only_its_own_files(platform):
    platform.git("init", "--quiet", "--bare", "origin.git")
    platform.git("clone", "--quiet", "origin.git", "mono")
    mono = platform.at("mono")
    mono.write("components/actions/new_NotOurs.py", returning(0))
    mono.push()
    assert mono.ok("init", "services/billing", "--empty")["within"] == str(mono.cwd)
    assert mono.ok("init", "apart", "--empty", "--nested")["within"] is None
    repo = mono.at("services/billing")
    workflow = (mono.cwd / ".github/workflows/components-services-billing.yml").read_text()
    assert 'working-directory: "services/billing"' in workflow
    mono.git("add", ".github", "services")
    assert not (repo.cwd / ".git").exists()
    repo.write(ACTION, returning("first"))
    repo.write(SUITE, ASKING)
    mono.write("components/actions/new_NotOurs.py", returning("edited"))
    assert writes(repo.ok("components", "commit", "--yes")["sync"]) == {"added": ["Answer", "Checks"]}
    set_answer(repo, "second")
    assert writes(repo.ok("components", "commit", "--yes", "--safe")["sync"]) == {"updated": ["Answer"]}
    repo.ok("components", "rollback", "--yes")
    repo.git("pull", "--quiet", "--ff-only")
    assert answer(repo) == "first"
    assert mono.git("status", "--porcelain").splitlines() == [" M components/actions/new_NotOurs.py", "?? apart/"]
    repo.ok("accounts", "link", repo.account_id, "--repository", platform.cwd / "origin.git")
    assert gates(repo("components", "commit", "--yes"))[0] == "wrong_origin"


def test_a_remote_that_takes_only_signed_commits_gets_the_users_and_needs_none_of_the_platforms(repo, program):
    key = repo.cwd.parent / "key"
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"}.items():
        repo.git("config", name, value)
    signed = "#!/bin/sh\nread old new ref; git cat-file commit $new | grep -q ^gpgsig\n"
    repo.write(f"{repo.git('remote', 'get-url', 'origin')}/hooks/pre-receive", signed).chmod(0o755)
    repo.write("components/actions/new_Extra.py", returning(1))
    result = repo.ok("components", "commit", "--yes")
    assert (result["phase"], bool(result["sync"]["added"][0]["componentId"])) == ("complete", True)
    assert repo.ok("components", "reconcile")["renamed"]
    repo.git("add", "--all")
    assert writes(repo.ok("components", "commit", "--yes")["sync"]) == {"renamed": ["Extra"]}
    ticket = handed_in(repo, {"notes.txt": "x"}, approver=repo)
    assert repo.ok("ticket", "land", "--ticket", ticket)["status"] == "resolved"


def test_doctor_names_a_git_that_is_too_old(cli):
    cli.write("bin/git", "#!/bin/sh\necho git version 2.33.8\n").chmod(0o755)
    assert "older than 2.34" in cli.with_env(PATH=f"{cli.cwd}/bin:{cli.env['PATH']}")("doctor").stdout


@contextmanager
def behind_a_password(repository, secret):
    """Serves it over HTTP on loopback, with git's own backend."""

    class Backend(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") != f"Basic {b64encode(secret.encode()).decode()}":
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = {
                "PATH": os.environ["PATH"],
                "PATH_TRANSLATED": repository + path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "REMOTE_USER": "ada",
                "GIT_HTTP_EXPORT_ALL": "1",
            }
            said = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True, check=True).stdout
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + said)

        do_GET = do_POST  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_platform_reaches_a_remote_with_the_users_askpass_or_helper(repo):
    with behind_a_password(repo.git("remote", "get-url", "origin"), "ada:s3cret $word") as url:
        repo.git("remote", "set-url", "origin", url)
        repo.ok("accounts", "link", repo.account_id, "--repository", url)
        assert repo("components", "sync").code == "GIT_FAILED"
        asking = request(repo, "components/sync", {"canGiveCredential": True}, repoAccountId=repo.account_id)
        assert (asking.json()["error"]["code"], asking.json()["result"]) == ("REMOTE_NEEDS_CREDENTIAL", url)
        askpass = repo.write("../askpass", '#!/bin/sh\ncase $1 in User*) echo ada;; *) echo "$WORD";; esac\n')
        askpass.chmod(0o755)
        user = repo.with_env(WORD="s3cret $word")
        repo.write("components/actions/new_Extra.py", returning(1))
        assert user.with_env(GIT_ASKPASS=askpass).ok("components", "commit", "--yes")["sync"]["pushRefused"] is None
        repo.git("config", "credential.helper", '!f() { echo username=ada; echo "password=$WORD"; }; f')
        assert user.ok("components", "sync")["synced"]
    stored = (file for folder in (repo.state, repo.cwd / ".remits-cli") for file in folder.rglob("*") if file.is_file())
    assert [file for file in stored if b"s3cret" in file.read_bytes()] == []
