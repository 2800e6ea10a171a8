"""JSON logs for the three servers. An exception's message can quote a secret, so it is never written."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

_RECORD_FIELDS = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.name.startswith("officer_operator"):
            entry |= {key: value for key, value in vars(record).items() if key not in _RECORD_FIELDS}
        if record.exc_info and record.exc_info[0]:
            entry["error"] = record.exc_info[0].__name__
            frames = traceback.walk_tb(record.exc_info[2])
            entry["stack"] = [f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames]
        return json.dumps(entry, default=str)


def configure(level: str = "info") -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    # Libraries log whole requests and objects below WARNING, so the level applies to our loggers alone.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("officer_operator").setLevel(level.upper())
