"""Who holds which paths, and the account's mail, in the console."""

from remits_console.api import Visit


def mail(visit: Visit) -> str:
    words = ["--", visit.query["search"]] if "search" in visit.query else []
    return visit.render(
        "pages/mail.html", paths=paths(visit), found=visit.read("mail", "search", *visit.paging(), *words)
    )


def thread(visit: Visit, message_id: int) -> str:
    return visit.render("pages/thread.html", found=visit.read("mail", "read", message_id), message_id=message_id)


def paths(visit: Visit, **_: object) -> str:
    return visit.render("pages/paths.html", reservations=visit.read("mail", "locks")["reservations"])


def waiting(visit: Visit) -> str:
    found = visit.everywhere("mail", "inbox", "--limit", 10)
    return visit.render("pages/unread.html", inboxes=[(at, inbox) for at, inbox in found if inbox["messages"]])
