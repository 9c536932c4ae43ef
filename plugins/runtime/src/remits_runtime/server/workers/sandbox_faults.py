"""Why bubblewrap cannot confine a worker on this machine. It words several causes alike, so the kernel is asked too."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from remits_runtime.contract import SandboxFault

_ABOUT_NAMESPACES = re.compile(r"namespace|uid map|RTM_NEW|Operation not permitted|Permission denied")
_IN_DOCKER = "Start the container with the three `security_opt` of deploy/compose.yaml."
_KERNEL_SWITCHES = {
    ("user/max_user_namespaces", "0"): (
        "user namespaces are turned off",
        "Run `sudo sysctl user.max_user_namespaces=16384`, and keep that in /etc/sysctl.d.",
    ),
    ("kernel/unprivileged_userns_clone", "0"): (
        "only root may make user namespaces",
        "Run `sudo sysctl kernel.unprivileged_userns_clone=1`, and keep that in /etc/sysctl.d.",
    ),
    ("kernel/apparmor_restrict_unprivileged_userns", "1"): (
        "AppArmor denies bubblewrap user namespaces, as it does from Ubuntu 24.04 on",
        "On the host, write `profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` to /etc/apparmor.d/bwrap, "
        "below a line `abi <abi/4.0>,`, and run `sudo apparmor_parser --replace /etc/apparmor.d/bwrap`.",
    ),
}


def kernel_setting(name: str) -> str | None:
    with suppress(OSError):
        return Path("/proc/sys", name).read_text().strip()
    return None


def diagnose(said: str | None, setting: Callable[[str], str | None] = kernel_setting) -> SandboxFault:
    """`said` is bubblewrap's complaint, or None if there is no such program."""
    if said is None:
        fix = "Install the package bubblewrap." if sys.platform == "linux" else "It takes Linux."
        return SandboxFault(cause="bubblewrap is not installed", fix=fix)
    cause, fix = _explained(said, setting)
    return SandboxFault(cause=f"{cause} ({' '.join(said.split())[:300] or 'it did not say why'})", fix=fix)


def _explained(said: str, setting: Callable[[str], str | None]) -> tuple[str, str]:
    if "Unknown option" in said:
        return "bubblewrap is older than 0.7", "Put a newer one first on the PATH, such as conda-forge's."
    if "mount proc" in said:
        return "a container hides parts of /proc, so bubblewrap cannot mount its own", _IN_DOCKER
    if not _ABOUT_NAMESPACES.search(said):
        return "bubblewrap fails", "Mend that, and try: `bwrap --unshare-all --bind / / true`."
    for (name, value), explanation in _KERNEL_SWITCHES.items():
        if setting(name) == value:
            return explanation
    return "this process may not make namespaces", f"{_IN_DOCKER} Under systemd, remove RestrictNamespaces."
