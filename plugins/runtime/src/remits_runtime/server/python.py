"""Python as a component language."""

import os
import sys
import sysconfig
from collections.abc import Iterator

import remits
from remits_components.contract import Problem
from remits_runtime.server.hooks import Runner

# The package is taken from where it is installed, and nothing else that is installed there is.
_START = """
import sys
sys.path.append(sys.argv[1])
from remits._worker import main
sys.path.pop()
main(*map(int, sys.argv[2:]))
"""


def runner() -> Runner:
    program, package = os.path.realpath(sys.executable), os.path.dirname(remits.__file__)
    libraries = os.path.dirname(sysconfig.get_path("stdlib"))
    argv = [program, "-I", "-S", "-u", "-X", "utf8", "-c", _START, os.path.dirname(package)]
    return Runner("Python", ".py", argv, reads=[program, libraries, os.path.realpath(libraries), package])


def check(path: str, source: str) -> Iterator[Problem]:
    try:
        compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        yield Problem(path=path, line=error.lineno, message=f"{type(error).__name__}: {error.msg}")
    except ValueError as error:
        yield Problem(path=path, message=str(error))
    except (RecursionError, MemoryError):
        yield Problem(path=path, message="it is nested too deeply to compile")
