import pytest

from remits_runtime.server.workers.confinement import can_confine


@pytest.fixture
def team(team):
    """It notices a dead process soon."""
    if not can_confine():
        pytest.skip("needs bubblewrap")
    team.settings["stalledSeconds"] = 5
    return team
