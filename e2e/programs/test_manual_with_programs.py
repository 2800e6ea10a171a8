"""The manual's blocks that call programs which `make test` does without: curl, Kustomize, zsh and fish."""

import json
import secrets
import shlex
import shutil

from officer_operator.sandbox import tools
from officer_operator.sandbox.control_plane import control_plane
from tests.support.commands import free_port
from tests.support.manual import from_page
from tests.support.transcripts import Claude, append

# In the page's order, each shell with a script that runs its line and then asks what it completes.
SHELLS = {
    "bash": "%s\nCOMP_WORDS=(officerctl cla); COMP_CWORD=1; _officerctl_completion officerctl; echo $COMPREPLY",
    "zsh": "autoload -U compinit; compinit -u\n%s\necho $_comps[officerctl]",
    "fish": "%s\ncomplete --do-complete 'officerctl cla'",
}


def test_completion_in_each_shell(terminal):
    lines = [line for line, _ in from_page("cli.md", "_OFFICERCTL_COMPLETE").commands()]
    bash, zsh, fish = (
        terminal(shlex.join([shell, "-c", script % line]))
        for line, (shell, script) in zip(lines, SHELLS.items(), strict=True)
    )
    assert bash.split()[0] == fish.split()[0] == "claim"
    assert zsh.strip() == "_officerctl_completion"


def test_serving_a_transcript_and_fetching_it(terminal):
    claude, port = Claude(), free_port()
    claude.write(terminal.home / ".claude", claude.prompt("Served"))
    own = {
        "…": secrets.token_hex(16),
        " :18789": f" 127.0.0.1:{port}",
        "localhost:18789": f"127.0.0.1:{port}",
    }

    *_, page = terminal.run(from_page("ccd.md", "officerctl ccd", own))

    (line,) = json.loads(page)["lines"]
    assert [event["text"] for event in line["events"]] == ["Served"]


def test_checking_files_an_overlay_a_chart_and_a_cluster(terminal):
    here = terminal.checkout
    officer = here / "examples/agent/officer.yaml"
    shutil.copy(officer, here)
    for folder in ("manifests", "chart/templates"):
        (here / folder).mkdir(parents=True)
    shutil.copy(here / "examples/agent/deployment.yaml", here / "manifests")
    shutil.copy(officer, here / "chart/templates")
    append(here / "chart/Chart.yaml", {"apiVersion": "v2", "name": "agents", "version": "1.0.0"})
    append(here / "overlays/prod/kustomization.yaml", {"resources": ["../../examples/kustomize"]})
    terminal(f"PATH={tools.install(['kustomize'])}:$PATH")

    with control_plane() as plane:
        terminal.use_cluster(plane.kubeconfig)
        terminal("kubectl apply -f officer.yaml")
        reports = terminal.run(from_page("check.md", "officerctl check"))

    assert [report.startswith("Checked 1 Officer,") for report in reports] == [True] * 4, reports
