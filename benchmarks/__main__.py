import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from remits_kit.driver import Cli

GROUPS = sorted(file.stem for file in Path(__file__).with_name("groups").glob("[a-z]*.py"))

print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
for group in sys.argv[1:] or GROUPS:
    print(f"\n### {group}\n\n| Work | Median | Against | Median | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        user = Cli.in_new_home(Path(folder))
        try:
            for line in import_module(f"benchmarks.groups.{group}").measure(user):
                print(line, flush=True)
        finally:
            user("platform", "stop")
