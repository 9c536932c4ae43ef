from concurrent.futures import ThreadPoolExecutor

import pytest

from support.console import ask, browser_of, form_in, path_of
from support.tickets import do, kinds, queued


@pytest.mark.slow
def test_a_form_has_one_effect_however_often_it_is_sent_and_only_on_what_it_answers(repo):
    ticket = ask(repo, "Up or down?")
    with browser_of(repo) as client:
        creating = form_in(client.get(f"{path_of(repo)}/tickets/new").text, "Create the ticket")
        creating |= {"subject": "--help", "type": "task", "data-mode": "prod"}
        with ThreadPoolExecutor() as pool:
            places = set(pool.map(lambda _: client.post("/run", data=creating).headers["Location"], range(4)))
        first, second = (form_in(client.get("/").text, "Answer") for _ in range(2))
        repo.ok("console", "stop")
        repo.ok("console", "--port", 0)
        places.add(client.post("/run", data=creating).headers["Location"])
        assert places == {f"{path_of(repo)}/tickets/{ticket + 1}"}
        assert queued(repo) == [ticket, ticket + 1]

        blank = client.post("/run", data=first | {"message": " "})
        assert ("must not be blank" in blank.text, "[^" in blank.text) == (True, False)
        assert client.post("/run", data=first | {"message": "Up"}).status_code == 303
        do(repo, "ask", ticket, "--question", "Which currency?")
        late = client.post("/run", data=second | {"message": "Down, I said"})
        assert ("no longer waits" in late.text, "Down, I said" in late.text) == (True, True)
        assert kinds(repo, ticket).count("answer") == 1

        repo.ok("console", "--port", 0, "--new-key")
        assert client.get("/").status_code == 401
