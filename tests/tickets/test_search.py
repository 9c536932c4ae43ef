from support.tickets import do, open_ticket, queued


def test_a_search_finds_what_people_wrote_in_the_history_and_follows_changes(account):
    noted, other = open_ticket(account), open_ticket(account, "--description", 'Said "100%" OR ÄRGER')
    do(account, "note", noted, "--message", "The Größe column was swapped")
    do(account, "accept", other)
    do(account, "progress", other, "--summary", "Looked at the ledger")
    do(account, "tag", other, "--tags", "month-end")
    in_prod = open_ticket(account, "--data-mode", "prod", "--description", "column was")
    expected = {
        "COLUMN WAS": [noted],
        "größe": [noted],
        "öß": [noted],
        "ledger": [other],
        "month-end": [other],
        '"100%" OR': [other],
        "broken": [noted, other],
        "message": [],
        "note*": [],
    }
    assert {text: queued(account, "--search", text) for text in expected} == expected
    assert queued(account, "--search", "column was", "--data-mode", "prod") == [in_prod]


def test_create_names_likely_duplicates_of_the_same_data_mode(account):
    def alike(subject, *flags):
        created = account.ok("ticket", "create", "--subject", subject, "--type", "defect", *flags)
        return created["ticketId"], [each["ticketId"] for each in created["likelyDuplicates"]]

    first, none = alike("Tax is rounded twice on invoices")
    assert (none, alike("Invoices have no logo")[1]) == ([], [])
    assert alike("Invoice tax: rounding happens twice!")[1] == [first]
    assert alike("Tax is rounded twice on invoices", "--data-mode", "prod")[1] == []
    assert (alike("Ticket 1")[1], alike("Ticket 2")[1], alike("?")[1]) == ([], [], [])
    said = account("ticket", "create", "--subject", "tax rounded twice on invoice", "--type", "task").stdout
    assert f"Likely a duplicate of ticket {first} [open] Tax is rounded twice on invoices" in said
