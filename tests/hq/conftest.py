import pytest

from tests.support.hq import BundledHQ


@pytest.fixture(scope="package")
def hq(tmp_path_factory):
    with BundledHQ(tmp_path_factory.mktemp("hq")) as server:
        yield server


@pytest.fixture
def item(request):
    """An item that no other test posts to."""
    return request.node.name[:200]
