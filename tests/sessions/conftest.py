import shutil
from contextlib import nullcontext

import pytest

from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.ssh import process_host


@pytest.fixture(params=["local", "sh", "busybox"])
def host(request, tmp_path_factory):
    """This machine, directly and through the shells that SSH and pod hosts find."""
    if request.param == "busybox":
        busybox = shutil.which("busybox") or pytest.skip("busybox is not installed")
        tools = tmp_path_factory.mktemp("busybox")
        for name in ("sh", "stat", "find", "dd"):
            (tools / name).symlink_to(busybox)
        opened = process_host("busybox", ["env", f"PATH={tools}", "sh"])
    else:
        opened = process_host("sh", ["sh"]) if request.param == "sh" else nullcontext(LocalHost())
    with opened as host:
        yield host
