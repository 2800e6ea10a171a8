import pytest

from tests.cli.user import User


@pytest.fixture
def user(plane, world):
    return User(plane, world.namespace)
