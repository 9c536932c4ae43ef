import pytest


@pytest.fixture(params=["py", "groovy"])
def language(request, program):
    if request.param == "groovy":
        program("groovy")
    return request.param
