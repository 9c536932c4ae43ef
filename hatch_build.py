"""Makes the root project depend on core and every plugin.

From a clone it points at their folders, since none of the names is on a package index. With
REMITS_BUILD_RELEASE set it pins them by name, for wheels that are installed with `--find-links`.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Members(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        metadata["dependencies"] = [
            requirement(each) for each in (root / "core/pyproject.toml", *sorted(root.glob("plugins/*/pyproject.toml")))
        ]


def requirement(manifest: Path) -> str:
    project = tomllib.loads(manifest.read_text(encoding="utf-8"))["project"]
    name = project["name"] + ("[server]" if "server" in project.get("optional-dependencies", {}) else "")
    return (
        f"{name}=={project['version']}"
        if os.environ.get("REMITS_BUILD_RELEASE")
        else f"{name} @ {manifest.parent.as_uri()}"
    )
