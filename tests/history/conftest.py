import os

import pytest

from tests.history.world import World


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that the redactor's rules are compiled once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def world(tmp_path, monkeypatch, cache):
    home = tmp_path / "people" / "mkowalski"
    home.mkdir(parents=True)
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USER", home.name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    return World(tmp_path.resolve(), home)
