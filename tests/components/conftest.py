import pytest

from support.sources import with_answer


@pytest.fixture
def repo(account):
    """On trunk, with an Action called Answer and a suite that reports it."""
    return with_answer(account)
