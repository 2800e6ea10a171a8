import pytest


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "uninstalls: takes the node's release away, so it runs after the others"
    )


def pytest_collection_modifyitems(items):
    on_node = [index for index, item in enumerate(items) if item.path.parent.name == "node"]
    in_order = sorted((items[index] for index in on_node), key=lambda item: "uninstalls" in item.keywords)
    for index, item in zip(on_node, in_order, strict=True):
        items[index] = item
        # The first test's set-up waits for the node's lock, builds the image and installs the chart.
        item.add_marker(pytest.mark.timeout(300, func_only=True))
