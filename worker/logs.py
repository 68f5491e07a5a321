"""Logs as one JSON object per line. Whatever a call passes in `extra`, such as `job_id`, becomes a field."""

import json
import logging
import re
from datetime import UTC, datetime

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_URL = re.compile(r"://(?:[^/\s]*@)?([^\s?'\"]*)(?:\?[^\s'\"]*)?")


def without_credentials(text: str) -> str:
    """Drops the user information and the query of every URL."""
    return _URL.sub(r"://\1", text)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_credentials(record.getMessage()),
        }
        for name, value in vars(record).items():
            if name not in _BUILT_IN and value is not None:
                first, *others = name.split("_")
                entry[first + "".join(word.title() for word in others)] = value
        if record.exc_info:
            entry["exception"] = without_credentials(self.formatException(record.exc_info))
        return json.dumps(entry, default=str)


def log_as_json() -> None:
    """Send all of this process's logs to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # It would log every wake-up, and warn of each that expired.
    logging.getLogger("arq").setLevel(logging.ERROR)
