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
    return visit.render("pages/lanes.html", lanes=visit.page_of(found["lanes"]), chosen=chosen)


def variants(visit: Visit) -> str:
    return visit.render("pages/variants.html", branches=visit.page_of(visit.read("components", "branches")["branches"]))


def history(visit: Visit) -> str:
    found = visit.read("components", "history", "--all-branches", *visit.paging())
    return visit.render("pages/history.html", found=found)
