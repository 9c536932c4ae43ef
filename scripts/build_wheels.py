"""Builds a wheel of every package. Usage: python scripts/build_wheels.py FOLDER"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    projects = [ROOT, ROOT / "core", *(manifest.parent for manifest in sorted(ROOT.glob("plugins/*/pyproject.toml")))]
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", sys.argv[1]]
    subprocess.run([*build, *projects], env=os.environ | {"REMITS_BUILD_RELEASE": "1"}, check=True)
