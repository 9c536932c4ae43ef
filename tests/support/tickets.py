"""Short ways to make and work tickets."""


def open_ticket(user, *flags, subject="It is broken"):
    return user.ok("ticket", "create", "--subject", subject, "--type", "defect", *flags)["ticketId"]


def do(user, verb, ticket, *flags):
    return user("ticket", verb, "--ticket", ticket, *flags)


def read(user, ticket):
    return user.ok("ticket", "read", "--ticket", ticket)


def kinds(user, ticket):
    return [entry["kind"] for entry in read(user, ticket)["history"]]


def queued(user, *flags):
    return [each["ticketId"] for each in user.ok("ticket", "queue", *flags)["tickets"]]


def actor(user, name):
    return user.with_env(REMITS_ACTOR=name)
