"""The parent of confined Python workers. It runs no component and sees nothing of a run, so it can serve them all.

For each set of pipes that the platform sends it, it forks a worker into new namespaces for processes, mounts, IPC and
users. So a worker has its own `/tmp`, and no other process within reach. It is alone in a network namespace too. Those
are slow to make, and keep nothing once their processes are gone, so they are used again.
"""

from __future__ import annotations

import _thread
import ctypes
import gc
import json
import marshal
import os
import random
import select
import signal
import socket
import sys
from collections import namedtuple
from contextlib import suppress

from remits._worker import Worker, limit_resources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_NEW_USER, _NEW_MOUNTS, _NEW_NETWORK, _NEW_IPC, _NEW_PIDS = 0x10000000, 0x20000, 0x40000000, 0x8000000, 0x20000000
_READ_ONLY, _NO_SETUID, _NO_DEVICES, _NO_PROGRAMS = 1, 2, 4, 8
_BIND, _RECURSIVE = 0x1000, 0x4000
_ROOM_FOR_IMPORTS = 3
"""As a multiple of a worker's memory."""
_CAPABILITY_HEADER, _NO_CAPABILITIES = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
_MAPS = {
    "setgroups": b"deny",
    "uid_map": b"%d %d 1" % (os.getuid(), os.getuid()),
    "gid_map": b"%d %d 1" % (os.getgid(), os.getgid()),
}
_libc = ctypes.CDLL(None, use_errno=True)
_CODE = marshal.dumps(compile("def run(ctx): return ctx.documents('a').add(ctx.input)", "", "exec")).hex()
_ORDER = {"op": "run", "module": "rehearsal", "path": "", "source": "", "compiled": _CODE, "input": {"a": [1]}}
_REHEARSAL = f'{json.dumps(_ORDER)}\n{{"value": {{}}}}\n{{}}\n'.encode()

Child = namedtuple("Child", "pid pidfd lifeline network")


def serve(control: int, memory: int, scratch: int, *imports: str) -> None:
    """It says `y` if it can give forks that are whole and isolated. Told to leave, it does once they have."""
    limit_resources(memory * (1 + _ROOM_FOR_IMPORTS))
    memory += _load(imports)  # A run has all its memory, however large the packages that other components import.
    if _thread._count():  # A fork would lack a thread that a package has started.
        os._exit(0)
    # Python gives only the `random` module's own generator a new state in a fork, and a library may have others.
    seeds = [each.seed for each in gc.get_objects() if issubclass(type(each), random.Random)]
    seeds += [sys.modules["numpy.random"].seed] if "numpy.random" in sys.modules else []
    _rehearse()
    gc.freeze()
    proc = os.open("/proc", os.O_PATH)

    def become_privileged() -> None:
        """Over namespaces of its own, and nothing else. A process with a library's threads could not."""
        _enter_user_namespace(proc)
        _check(_libc.unshare(_NEW_PIDS))
        os.waitpid(_fork(lambda: Parent(control, proc, memory, scratch, seeds).serve()), 0)

    os.waitpid(_fork(become_privileged), 0)


class Parent:
    def __init__(self, control: int, proc: int, memory: int, scratch: int, seeds: list[Callable[[], object]]) -> None:
        self._platform, self._proc = socket.socket(fileno=control), proc
        self._memory, self._scratch, self._seeds = memory, b"size=%d" % scratch, seeds
        self._shown = _mounts_within(b"/tmp/")
        """What a worker reads, where that is installed below the folder of which it gets its own."""
        self._own_pids = os.open("self/ns/pid", os.O_RDONLY, dir_fd=proc)
        self._idle_networks: list[int] = []
        self._children: set[Child] = set()
        self._watched = select.poll()
        self._on_ready: dict[int, Callable[[], object]] = {}

    def serve(self) -> None:
        self._idle_networks.append(self._new_network())
        if os.waitpid(self._isolated(self._idle_networks[0], lambda: None), 0)[1]:
            return
        self._platform.sendall(b"y")
        self._watch(self._platform.fileno(), self._take_order)
        while self._on_ready:
            self._on_ready[self._watched.poll()[0][0]]()

    def _take_order(self) -> None:
        if not (pipes := socket.recv_fds(self._platform, 1, 4)[1]):
            return self._forget(self._platform.fileno())
        orders, answers, printed, lifeline = pipes

        def work() -> None:
            for stream in (1, 2):
                os.dup2(printed, stream)
            _close(printed, lifeline)
            _rehearse()
            Worker(orders, answers).serve()

        self._idle_networks = self._idle_networks or [self._new_network()]
        try:
            pid = self._isolated(self._idle_networks[-1], work)
        except OSError:  # Such as too many processes. This worker is lost, and the others go on.
            return _close(*pipes)
        _close(orders, answers, printed)
        self._children.add(child := Child(pid, os.pidfd_open(pid), lifeline, self._idle_networks.pop()))
        self._watch(lifeline, lambda: self._kill(child))
        return self._watch(child.pidfd, lambda: self._bury(child))

    def _kill(self, child: Child) -> None:
        """The platform has let go. A worker is its namespace's first process, so all that it started die with it."""
        self._forget(child.lifeline)
        os.kill(child.pid, signal.SIGKILL)

    def _bury(self, child: Child) -> None:
        self._forget(child.lifeline, child.pidfd)
        self._children.remove(child)
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        self._idle_networks.append(child.network)
        with suppress(OSError):
            os.write(child.lifeline, b"%d" % status)
        _close(child.lifeline, child.pidfd)

    def _isolated(self, network: int, work: Callable[[], object]) -> int:
        def confined() -> None:
            _check(_libc.setns(network, _NEW_NETWORK))
            _check(_libc.unshare(_NEW_MOUNTS | _NEW_IPC))
            self._mount_its_own()
            _enter_user_namespace(self._proc)
            _check(_libc.capset(_CAPABILITY_HEADER, _NO_CAPABILITIES))
            others = (each for child in self._children for each in child[1:])
            _close(self._platform.detach(), self._proc, self._own_pids, *self._idle_networks, *others)
            os.chdir("/tmp")  # noqa: S108
            os.setsid()
            limit_resources(self._memory)
            for seed in self._seeds:
                seed()
            work()

        _check(_libc.unshare(_NEW_PIDS))
        try:
            return _fork(confined)
        finally:
            _check(_libc.setns(self._own_pids, _NEW_PIDS))

    def _mount_its_own(self) -> None:
        shown = {path: os.open(path, os.O_PATH) for path in self._shown}
        for folder in (b"/tmp", b"/dev/shm"):
            _check(_libc.mount(b"tmpfs", folder, b"tmpfs", _NO_SETUID | _NO_DEVICES, self._scratch))
        _check(_libc.mount(b"proc", b"/proc", b"proc", _READ_ONLY | _NO_SETUID | _NO_DEVICES | _NO_PROGRAMS, None))
        for path, hidden in shown.items():
            _show_again(path, hidden)

    def _new_network(self) -> int:
        _check(_libc.unshare(_NEW_NETWORK))
        return os.open("self/ns/net", os.O_RDONLY, dir_fd=self._proc)

    def _watch(self, descriptor: int, on_ready: Callable[[], object]) -> None:
        self._watched.register(descriptor, select.POLLIN)
        self._on_ready[descriptor] = on_ready

    def _forget(self, *descriptors: int) -> None:
        for each in descriptors:
            if self._on_ready.pop(each, None):
                self._watched.unregister(each)


def _rehearse() -> None:
    """A made-up run, so that a waiting fork has already copied the memory that any run writes to."""
    (orders, ordering), (unread, answers) = os.pipe(), os.pipe()
    os.write(ordering, _REHEARSAL)
    os.close(ordering)
    (worker := Worker(orders, answers)).serve()
    worker.close()
    del sys.meta_path[0], sys.modules["rehearsal"]
    os.close(unread)


def _load(modules: Iterable[str]) -> int:
    """Returns the bytes of address space that they take."""
    before = _address_space()
    for name in modules:
        with suppress(BaseException):  # It fails again in the component that means it.
            __import__(name)
    return _address_space() - before


def _address_space() -> int:
    with open("/proc/self/statm", "rb") as sizes:
        return int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")


def _enter_user_namespace(proc: int) -> None:
    _check(_libc.unshare(_NEW_USER))
    for name, text in _MAPS.items():
        os.write(file := os.open(f"self/{name}", os.O_WRONLY, dir_fd=proc), text)
        os.close(file)


def _mounts_within(folder: bytes) -> list[bytes]:
    """The outermost ones."""
    with open("/proc/self/mounts", "rb") as mounts:
        paths = {line.split()[1].decode("unicode_escape").encode("latin-1") for line in mounts}
    within = [path for path in paths if path.startswith(folder)]
    return [path for path in within if not any(path.startswith(other + b"/") for other in within)]


def _show_again(path: bytes, hidden: int) -> None:
    """It stays read-only."""
    source = b"/proc/self/fd/%d" % hidden
    os.makedirs(os.path.dirname(path), exist_ok=True)
    (os.mkdir if os.path.isdir(source) else os.mknod)(path)
    _check(_libc.mount(source, path, None, _BIND | _RECURSIVE, None))
    os.close(hidden)


def _fork(work: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    try:
        work()
    except BaseException as error:
        sys.stderr.write(f"{type(error).__name__}: {error}\n")
        os._exit(1)
    os._exit(0)


def _close(*descriptors: int) -> None:
    for each in descriptors:
        os.close(each)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
