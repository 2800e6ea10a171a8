"""A Claude transcript of any size, shaped as real ones are, with Python's own library for text."""

import base64
import itertools
import json
import random
import sysconfig
import time
import uuid
from pathlib import Path

from tests.support.transcripts import FILE_BUILDERS, Claude, flatten, jsonl

START = 1_700_000_000_000


def sources():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [text.splitlines() for file in files if len(text := file.read_text()) > 20_000]


def turns(rng):
    """Envelopes, signatures, progress records and repeated results outweigh the text, as in real files."""
    talk, texts, ids = Claude(start=START), sources(), itertools.count()
    envelope = {"userType": "external", "entrypoint": "cli", "version": "2.1.200", "gitBranch": "main"}

    def excerpt(mean_lines):
        lines = rng.choice(texts)
        first = rng.randrange(len(lines))
        return "\n".join(lines[first : first + 1 + int(rng.expovariate(1 / mean_lines))]).strip() or "pass"

    def assistant(block, message_id):
        record = talk.assistant(block, message_id=message_id, requestId=f"req_{message_id}", **envelope)
        cache = {
            "cache_creation_input_tokens": rng.randrange(9000),
            "cache_read_input_tokens": rng.randrange(10**5),
        }
        usage = {"input_tokens": 3, "output_tokens": rng.randrange(900), "service_tier": "standard"} | cache
        record["message"] |= {"model": "a-model", "type": "message", "stop_reason": None, "usage": usage}
        return record

    while True:
        yield talk.prompt(excerpt(3), **envelope)
        for _ in range(rng.randrange(2, 14)):
            message, call, output = (
                f"msg_{uuid.UUID(int=rng.getrandbits(128)).hex}",
                f"toolu_{next(ids)}",
                excerpt(35),
            )
            if rng.random() < 0.4:
                signature = base64.b64encode(rng.randbytes(rng.randrange(300, 2000))).decode()
                yield assistant(
                    {"type": "thinking", "thinking": excerpt(12), "signature": signature}, message
                )
            if rng.random() < 0.5:
                yield assistant({"type": "text", "text": excerpt(4)}, message)
            edit = {"file_path": "/work/app/main.py", "old_string": excerpt(6), "new_string": excerpt(9)}
            tool, arguments = rng.choice([("Edit", edit), ("Bash", {"command": f"grep -n {call} -r src"})])
            yield assistant({"type": "tool_use", "id": call, "name": tool, "input": arguments}, message)
            if rng.random() < 0.5:
                yield talk.record(
                    "progress", data={"type": "bash_progress", "output": excerpt(15)}, **envelope
                )
            yield talk.result(output, id=call, toolUseResult={"stdout": output, "stderr": ""}, **envelope)


def write(path, megabytes):
    left = megabytes * 10**6
    with path.open("wb") as file:
        for record in turns(random.Random(1)):
            if (left := left - file.write(jsonl(record))) <= 0:
                return path
    return path


TEXTS = {
    "tiny lines": "ok",
    "lines of 1 MB": "an ordinary line of output, and then another one\n" * 20_000,
    "non-Latin text": "Сборка завершена. ビルドが完了しました。 构建已完成。\n" * 20,
    "near-secrets": 'token = os.environ["API_TOKEN"]\npassword: ${DB_PASSWORD}\nsecret_key=None\n' * 15,
}


def shapes(folder, megabytes):
    """A file for each harness, and Claude files of awkward texts."""
    code = "\n".join(sources()[0][:30])
    kinds = [(builder.harness, builder, code) for builder in FILE_BUILDERS]
    for name, builder, text in [*kinds, *((name, Claude, text) for name, text in TEXTS.items())]:
        talk, path = builder(start=START), folder / f"{name}.jsonl"
        with path.open("w") as file:
            records, turn = talk.header(), 0
            while file.tell() < megabytes * 10**6:
                call = f"call-{(turn := turn + 1)}"
                exchange = talk.prompt(f"go on {turn}"), talk.call("shell", {"command": "make"}, id=call)
                records = [records, *exchange, talk.result(text, id=call), talk.reply("Done.", tokens=9)]
                file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in flatten(records))
                records = []
        yield path


def baseline(path):
    """MB a CPU second of `json.loads` on every line, and nothing else."""
    started = time.process_time()
    with path.open("rb") as file:
        for line in file:
            try:  # noqa: SIM105, as a context manager would be part of the figure
                json.loads(line)
            except ValueError:
                pass
    return path.stat().st_size / 1e6 / (time.process_time() - started)
