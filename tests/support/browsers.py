"""What every page must bear, in `tox -e browser`."""

import os
from pathlib import Path

A4_WIDTH = 718
"""In CSS pixels, within margins of a centimetre."""


def faults_of(page, name):
    """What axe-core finds, and whether the page is too wide: on a desktop and a phone, in both themes, pictured."""
    faults = []
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text())
    for width, theme in ((1280, "light"), (1280, "dark"), (390, "dark"), (390, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=theme)
        page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}-{width}-{theme}.png"), full_page=True)
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        faults += [(name, width, theme, each["id"], each["nodes"][0]["html"][:150]) for each in found]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((name, width, "is wider than the screen"))
    page.set_viewport_size({"width": 1280, "height": 800})
    return faults
