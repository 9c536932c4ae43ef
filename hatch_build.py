"""Makes the root project depend on core and every plugin.

From a clone it points at their folders, since none of the names is on a package index. With
REMITS_BUILD_RELEASE set it pins them by name, for wheels that are installed together.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Members(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        manifests = root / "core/pyproject.toml", *sorted(root.glob("plugins/*/pyproject.toml"))
        metadata["dependencies"] = [each for manifest in manifests for each in requirements(manifest)]


def requirements(manifest: Path) -> list[str]:
    """Also without the extra: pip would look on an index for a plugin that another needs by its bare name."""
    project = tomllib.loads(manifest.read_text(encoding="utf-8"))["project"]
    wanted = [extra for extra in ("server", "postgresql") if extra in project.get("optional-dependencies", {})]
    extras = ["", f"[{','.join(wanted)}]"] if wanted else [""]
    source = f"=={project['version']}" if os.environ.get("REMITS_BUILD_RELEASE") else f" @ {manifest.parent.as_uri()}"
    return [project["name"] + extra + source for extra in extras]
