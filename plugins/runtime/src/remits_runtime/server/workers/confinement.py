"""Confines a worker with bubblewrap: no network, no other process, and of the disk only what runs it."""

import os
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from site import getsitepackages

from remits_runtime.contract import SandboxFault
from remits_runtime.server.workers.sandbox_faults import diagnose

SCRATCH_BYTES = 256 << 20
PACKAGES = "/packages"
_SCRATCH = ("/tmp", "/dev/shm")  # noqa: S108
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_SITES = sorted(
    {os.path.realpath(each) for each in getsitepackages([sys.prefix, sys.base_prefix]) if os.path.isdir(each)}
)
_FOR_FORKS = (
    *("--uid", "1000", "--gid", "1000"),  # Root cannot be mapped into a namespace of its own without a capability.
    *("--tmpfs", "/dev/pts", "--remount-ro", "/dev/pts"),  # They would share its terminals.
    # Linux lets a fork mount its own /proc only if a whole one is mounted. This one is hidden by the mount over it.
    *("--ro-bind", "/proc", "/dev/shm/proc"),  # noqa: S108
)


def confined(
    argv: Iterable[str], reads: Iterable[str], packages: str | None = None, *, forks: bool = False
) -> list[str]:
    isolation = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
    # These folders are memory, and so is the rest of /dev.
    bounded = [word for path in _SCRATCH for word in ("--size", str(SCRATCH_BYTES), "--tmpfs", path)]
    scratch = ["--proc", "/proc", "--dev", "/dev", *(_FOR_FORKS if forks else ()), *bounded, "--remount-ro", "/dev"]
    shown = dict.fromkeys((*_SYSTEM, *reads))
    # Python's own folder may hold the platform's libraries. Of those, a worker sees only what it is given by name.
    hidden = [site for site in _SITES if any(site.startswith(f"{path}/") for path in shown)]
    given = [path for path in shown if path.startswith(tuple(f"{site}/" for site in hidden))]
    visible = [
        *(word for path in shown if path not in given for word in ("--ro-bind-try", path, path)),
        *(word for site in hidden for word in ("--tmpfs", site)),
        *(word for path in given for word in ("--ro-bind-try", path, path)),
        *(word for site in hidden for word in ("--remount-ro", site)),
    ]
    visible += ["--ro-bind", packages, PACKAGES] if packages else []
    return ["bwrap", *isolation, *scratch, "--chdir", _SCRATCH[0], *visible, "--remount-ro", "/", "--", *argv]


def can_confine() -> bool:
    return confinement_fault() is None


@cache
def confinement_fault() -> SandboxFault | None:
    try:
        done = subprocess.run(confined(["/bin/true"], ()), capture_output=True, timeout=10, check=False)
    except FileNotFoundError:
        return diagnose(None)
    except (OSError, subprocess.TimeoutExpired) as error:
        return diagnose(str(error))
    return diagnose(done.stderr.decode(errors="replace")) if done.returncode else None
