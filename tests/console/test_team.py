from contextlib import closing

import pytest

from support.console import ask, browser_of, ended, form_in, lists_of, path_of
from support.people import invited, newcomer
from support.teams import new_account
from support.tickets import queued, read

ASKING = """
from remits import case

@case("asks a model")
def asks(ctx):
    ctx.ai_mock("Hello")
    ctx.ai("Greet me")
"""


@pytest.mark.browser
def test_it_works_against_a_teams_platform_as_the_person_who_is_signed_in(team, tmp_path, request):
    url, _ = team.replica().url, team.worker()
    sample = new_account(team.administrator(url), empty=False)
    place, person = ["--account-id", sample.account_id], newcomer(tmp_path, "bo")
    request.addfinalizer(lambda: person("console", "stop"))
    with closing(invited(sample, "bo@example.com", "--role", "developer", *place)) as browser:
        assert browser.sign_in(person, "--base-url", url, *place)[0] == 0
    tickets = [ask(sample, "Up or down?"), ask(sample, "Which currency?")]
    failed = ended(sample, sample.ok("send", "Record Payment", "--data", '{"invoice": "none", "amount": 5}'))
    sample.write("components/tests/new_Asking.py", ASKING)
    asking = sample.ok("test", "run", "--test", "Asking")["taskId"]
    assert queued(sample, "--offset", 1) == tickets[1:]
    with browser_of(person) as client:
        here = f"/{url.removeprefix('http://')}/{sample.account_id}/test/"
        for path in lists_of(sample).values():
            page = client.get(path.replace(f"{path_of(sample)}/", here))
            assert (path, page.status_code, "notice warn" in page.text) == (path, 200, False)
        assert failed["runId"] in client.get(f"{here}runs?status=failed&action=record").text
        assert "1 failed" in client.get(f"{here}runs").text
        assert ">model</span>" in client.get(f"{here}runs/{asking}").text
        answering = form_in(client.get(f"{here}tickets/{tickets[0]}").text, "Answer")
        assert client.post("/run", data=answering | {"message": "Up"}).status_code == 303
    assert read(sample, tickets[0])["history"][-1]["author"] == "bo@example.com as console"
