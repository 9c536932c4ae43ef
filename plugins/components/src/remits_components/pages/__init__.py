"""Components in the console."""

from remits_console.api import Visit


def components(visit: Visit) -> str:
    found = visit.read("components", "list", *visit.flags("search", "component-type"), *visit.paging())
    return visit.render("pages/components.html", found=found)


def source(visit: Visit, path: str) -> str:
    found = visit.read("components", "show", *visit.flags("run"), "--", path)
    return visit.render("pages/source.html", component=found, path=path, run=visit.query.get("run"))


def lanes(visit: Visit) -> str:
    found = visit.read("components", "lanes")
    chosen = visit.read("components", "entries", *visit.flags("lane-id")) if "lane-id" in visit.query else None
    shown = visit.searched(found["lanes"], "laneId", "workspace", "gitBranch", "user")
    return visit.render("pages/lanes.html", lanes=shown, chosen=chosen)


def variants(visit: Visit) -> str:
    found = visit.read("components", "branches")
    return visit.render("pages/variants.html", branches=visit.searched(found["branches"], "name"))


def history(visit: Visit) -> str:
    found = visit.read("components", "history", *visit.flags("branch") or ["--all-branches"], *visit.paging())
    return visit.render("pages/history.html", found=found)
