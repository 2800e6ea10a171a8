from tests.support.transcripts import Pi
from tests.transcript.readers.decoding import decode, said


def test_endings_and_shell_escapes():
    agent = Pi()
    records = [
        agent.message("assistant", content=[], stopReason="aborted", errorMessage="aborted"),
        agent.message("assistant", content=[], stopReason="error", errorMessage="overloaded"),
        agent.message("bashExecution", command="ls", output="a\n"),
        {"type": "compaction", "summary": "So far"},
    ]

    assert said(decode(agent, records)) == [
        ("notice", "Interrupted"),
        ("error", "overloaded"),
        ("notice", "!ls\na"),
    ]
