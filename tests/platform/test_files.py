import hashlib
import random
from base64 import b64decode, b64encode

from remits_cli.transfers import CHUNK_BYTES
from support.backstage import mint, request


def sha(content):
    return hashlib.sha256(content).hexdigest()


def test_a_file_exists_only_whole_and_only_in_its_account_and_lane(account):
    def ask(verb, body, **world):
        return request(account, f"platform/files/{verb}", body, repoAccountId=account.account_id, **world).json()

    def put(chunk, files, **world):
        return ask("put", {"chunks": [b64encode(chunk).decode()], "files": files}, **world)

    first, last = random.Random(0).randbytes(CHUNK_BYTES), b"tail"
    digest, parts = sha(first + last), [sha(first), sha(last)]
    assert put(last, {digest: parts})["error"]["code"] == "FILE_NOT_STORED"
    put(first, {})
    assert put(last, {sha(b"other"): parts})["error"]["code"] == "FILE_NOT_STORED"
    assert ask("missing", {"digests": [digest]})["result"]["digests"] == [digest]
    for _ in range(2):
        assert put(last, {digest: parts})["result"]["digests"] == [digest]
    assert b64decode(ask("read", {"digest": digest, "offset": CHUNK_BYTES + 1})["result"]["content"]) == b"ail"
    assert ask("read", {"digest": digest, "offset": 0}, dataMode="prod")["error"]["code"] == "FILE_NOT_STORED"
    assert put(last, {}, token=mint(account, account.account_id, test="read"))["error"]["code"] == "FORBIDDEN"
