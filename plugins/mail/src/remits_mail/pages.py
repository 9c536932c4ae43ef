"""Who holds which paths, and the account's mail, in the console."""

from remits_console.api import Visit


def mail(visit: Visit) -> str:
    words = ["--", visit.query["search"]] if "search" in visit.query else []
    return visit.render(
        "pages/mail.html", paths=paths(visit), found=visit.read("mail", "search", *visit.paging(), *words)
    )


def paths(visit: Visit, **_: object) -> str:
    return visit.render("pages/paths.html", reservations=visit.read("mail", "locks")["reservations"])
