"""Runs uv. It takes wheels only, so no package's code is built or run here."""

import configparser
import os
import re
import ssl
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import Field

from remits_cli import Model, RemitsError
from remits_cli.text import clip
from remits_components.codes import ComponentCode
from remits_components.layout import LOCK, REQUIREMENTS
from remits_components.packages.locks import Lock, fingerprint
from remits_components.server.packages.requirements import mismatch, pins_in, required
from remits_platform.server.hooks import Platform

RESOLVE_SECONDS = 55
"""A client waits a minute for an answer."""
INSTALL_SECONDS = 900
_PIP_FILES = ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")
_ADDRESS = re.compile(r"\b(https?|file)://[^\s`)]+")


class PackageSettings(Model):
    package_index: str | None = None
    """The URL of a package index, or a folder of wheels. Unset, it is the one that uv or pip uses on this machine."""
    package_days: Annotated[float, Field(gt=0, le=36_500)] = 7
    """When an installed set of packages that is not live, and that no run has used, is removed."""


def cache_of(platform: Platform) -> Path:
    return platform.folder / "packages" / "cache"


def resolve(platform: Platform, requirements: str, earlier: str, upgrade: Sequence[str]) -> Lock:
    """It holds for every system, so a lock that was made on a laptop serves a team's platform."""
    files = {
        "requirements.txt": "\n".join(map(str, required(requirements))),
        "lock.txt": "\n".join(str(pin) for _, pin in pins_in(earlier) if pin),
    }
    argv = ["compile", "requirements.txt", "--output-file", "lock.txt", "--universal", "--generate-hashes"]
    argv += ["--no-header", "--no-annotate", *(f"--upgrade-package={name}" for name in upgrade)]
    return Lock(fingerprint(requirements), pins=Lock.parse(_uv(platform, argv, files, RESOLVE_SECONDS)).pins)


def install(platform: Platform, pins: str, folder: Path, on_line: Callable[[str], object]) -> None:
    """The folder is read-only to its workers, so its bytecode is compiled now."""
    argv = ["install", "--requirement", "lock.txt", "--require-hashes", "--compile-bytecode", "--target", str(folder)]
    _uv(platform, argv, {"lock.txt": pins}, INSTALL_SECONDS, on_line)


def _uv(
    platform: Platform, argv: list[str], files: dict[str, str], seconds: float, on_line: Callable[[str], object] = str
) -> str:
    """Returns `lock.txt` as uv leaves it."""
    from uv import find_uv_bin

    fixed = ["--only-binary", ":all:", "--python", sys.executable, "--no-python-downloads", "--color", "never"]
    env = {**_trust(), **os.environ, **_index(platform), "UV_CACHE_DIR": str(cache_of(platform)), "UV_NO_WRAP": "1"}
    env |= {"UV_HTTP_RETRIES": "0"} if argv[0] == "compile" else {}  # The client tries that again itself.
    with TemporaryDirectory() as scratch:
        # With a uv.toml here, uv takes no project's settings from the folders above.
        for name, text in (files | {"uv.toml": ""}).items():
            Path(scratch, name).write_text(text, "utf-8")
        with subprocess.Popen(
            [find_uv_bin(), "pip", *argv, *fixed],
            cwd=scratch,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            assert process.stderr
            (timer := threading.Timer(seconds, process.kill)).daemon = True
            timer.start()
            said = []
            for line in process.stderr:
                said.append(_ADDRESS.sub("the package index", line.strip()))
                on_line(said[-1])
            timer.cancel()
        if process.returncode < 0:
            raise _unreachable(f"It did not finish within {seconds:g} seconds.")
        if process.returncode:
            raise explained(said)
        return Path(scratch, "lock.txt").read_text("utf-8")


def explained(lines: Iterable[str]) -> RemitsError:
    """uv's own account, under the code that fits it."""
    telling = (line.lstrip("×╰├│─▶ ") for line in lines if not line.startswith(("Using ", "Resolved ", "Download")))  # noqa: RUF001
    said = clip(" ".join(" ".join(telling).split()).removeprefix("error: ").replace(" cause: ", ": "), 1500)
    if re.search(r"Hash mismatch|--require-hashes", said):
        return mismatch(f"{LOCK} does not fit what the index has. {said}")
    if re.search(
        r"Failed to (fetch|download|read `--find-links`)|Request failed|40[13] (Unauthorized|Forbidden)", said
    ):
        return _unreachable(said)
    if re.search(r"no usable wheels|has no wheels|[Ww]heels are required|no binary distribution", said):
        return ComponentCode.NO_WHEEL(said, fix="Choose a version or a package that has a wheel for the platform.")
    if re.search(r"was not found in the|there (is|are) no versions? of|only \S+ is available", said):
        return ComponentCode.PACKAGE_NOT_FOUND(said, fix=f"Check its name and its version in {REQUIREMENTS}.")
    if "No solution found" in said:
        return ComponentCode.PACKAGE_CONFLICT(said, fix=f"Allow more versions in {REQUIREMENTS}.")
    return ComponentCode.INSTALL_FAILED(said)


def _unreachable(said: str) -> RemitsError:
    return ComponentCode.INDEX_UNREACHABLE(
        f"The platform could not use its package index. {said}",
        fix="Check the network of the platform's machine, and its setting `packageIndex`.",
    )


def _index(platform: Platform) -> dict[str, str]:
    """As variables, since a URL may hold a password. uv finds its own settings by itself."""
    if chosen := platform.settings_of(PackageSettings).package_index:
        others = dict.fromkeys(("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"), "") | {"UV_NO_CONFIG": "1"}
        if "://" in chosen:
            return others | {"UV_DEFAULT_INDEX": chosen}
        return others | {"UV_NO_INDEX": "1", "UV_FIND_LINKS": str(platform.folder / os.path.expanduser(chosen))}
    if os.environ.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}:
        return {}
    return {"UV_DEFAULT_INDEX": url} if (url := _pip_setting("index-url")) else {}


def _trust() -> dict[str, str]:
    """By itself uv trusts only the authorities that it was built with, and so no company's proxy or index."""
    file = _pip_setting("cert") or ssl.get_default_verify_paths().cafile
    return {"SSL_CERT_FILE": os.path.expanduser(file)} if file else {}


def _pip_setting(name: str) -> str | None:
    pip = configparser.RawConfigParser()
    with suppress(configparser.Error, UnicodeError):
        pip.read([*map(os.path.expanduser, _PIP_FILES), os.environ.get("PIP_CONFIG_FILE", "")], "utf-8-sig")
    return os.environ.get(f"PIP_{name.upper().replace('-', '_')}") or pip.get("global", name, fallback=None)
