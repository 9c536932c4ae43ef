import pytest

from support.backstage import eventually
from support.recall import commit, found
from support.teams import administrator, new_account
from support.tickets import open_ticket


@pytest.mark.slow
def test_replicas_share_one_index_and_the_one_that_made_a_landing_reads_its_markdown(team):
    first, second = team.replica(), team.replica()
    repo = new_account(administrator(team, first))
    token = repo.ok("platform", "tokens", "create", "--name", "other")["token"]
    other = repo.with_env(REMITS_BASE_URL=second.url, REMITS_TOKEN=token)
    for number, (writer, reader) in enumerate([(repo, other), (other, repo)] * 3, 1):
        open_ticket(writer, subject=f"Gecko number {number}")
        assert len(found(reader, "gecko", "--limit", 9, "--budget", 9000)) == number
    repo.write("decisions/walls.md", "# Walls\n\nA skink may climb them.")
    commit(repo, "Decide")
    eventually(lambda: found(other, "skink"), 90)
