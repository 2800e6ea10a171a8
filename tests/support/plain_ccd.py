"""A ccd with the contract's behaviour and none of our additions. It shares no code with the product."""

import json
from datetime import datetime

from tests.support.servers import JsonServer, Reply

MIB = 1 << 20


def failure(status, kind):
    return Reply(status, {"error": {"type": kind, "message": kind}})


class PlainCcd(JsonServer):
    def __init__(self, host, port, bearer):
        self.bearer = bearer
        self.primary = None
        """The path of the conversation that it serves."""
        self.has_route = True
        super().__init__(host, port)

    def answer(self, request):
        if request.path != "/v1/transcript" or not self.has_route:
            return Reply(404, b"404 page not found")
        if request.authorization != f"Bearer {self.bearer}":
            return failure(401, "unauthorized")
        try:
            after, backfill = int(request.query.get("after", 0)), int(request.query.get("backfill", 0))
        except ValueError:
            return failure(400, "bad_request")
        if after < -1 or backfill < 0:
            return failure(400, "bad_request")
        path = self.primary
        if not path or not path.exists():
            return failure(503, "not_ready")
        with path.open("rb") as file:
            size = file.seek(0, 2)
            if request.query.get("session", path.stem) != path.stem or after > size:
                after = 0
            if after == -1:
                after = file.seek(max(0, size - MIB))
                data = file.read()
                cut = max(0, len(data) - min(backfill, MIB))
                after += data.rfind(b"\n") + 1 if not backfill else cut and data.find(b"\n", cut - 1) + 1
            return Reply(200, {"session": path.stem} | read_page(file, after))


def read_page(file, after):
    file.seek(after)
    data = file.read(MIB)
    if len(data) == MIB and b"\n" not in data:
        rest = file.readline()
        return {"next": after + MIB + len(rest) if rest.endswith(b"\n") else after, "lines": []}
    lines = []
    for raw in data.split(b"\n")[:-1]:
        after += len(raw) + 1
        if line := decode(raw):
            lines.append({"end": after} | line)
    return {"next": after, "lines": lines}


def decode(raw):
    try:
        record = json.loads(raw)
        content = record["message"]["content"]
    except (ValueError, KeyError, TypeError):
        return None
    if record.get("isSidechain") or record.get("isMeta"):
        return None
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    events = [
        {k: v for k, v in found.items() if v} for block in blocks if (found := event(record["type"], block))
    ]
    timed = "timestamp" in record and {
        "at": round(datetime.fromisoformat(record["timestamp"]).timestamp() * 1000)
    }
    return events and {"events": events} | (timed or {})


def event(role, block):
    if block["type"] == "text" and block["text"].strip():
        return {"kind": "prompt" if role == "user" else "text", "text": capped(block["text"], 32 * 1024)}
    if block["type"] == "tool_use":
        first = next(
            (value for value in block["input"].values() if isinstance(value, str) and value.strip()), ""
        )
        target = " ".join(first.strip().split("\n")[0].split())
        return {
            "kind": "tool_call",
            "tool": block["name"],
            "target": target if len(target) <= 80 else target[:79] + "…",
            "input": capped(json.dumps(block["input"]), 2048),
        }
    if block["type"] == "tool_result":
        return {
            "kind": "tool_result",
            "ok": not block.get("is_error"),
            "output": capped(block["content"], 4096),
        }
    return None


def capped(text, limit):
    return text if len(text.encode()) <= limit else text.encode()[: limit - 3].decode(errors="ignore") + "…"
