from officer_operator.transcript.decoder import Options
from officer_operator.transcript.files import open_transcript
from officer_operator.transcript.harnesses import HARNESSES
from tests.support.transcripts import jsonl


def decode(agent, *records, **options):
    return HARNESSES[agent.harness].decoder(Options(**options)).lines(jsonl(*records))


def read(path, **arguments):
    with open_transcript(path, **arguments) as transcript:
        return [line for batch in transcript.batches for line in batch]


def said(lines):
    """Each event's kind and body, and each fault."""
    return [
        pair
        for line in lines
        for pair in (
            [("fault", line.fault)]
            if line.fault
            else [(one.kind, one.text or one.output or one.target or one.input) for one in line.events or ()]
        )
    ]


def tokens(lines):
    return sum(line.tokens for line in lines)
