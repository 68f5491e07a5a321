"""Parse settings and manifests that anyone may have written. What would stall a parser raises ValueError."""

import json
import re
from typing import Any

_MAX_JSON5_CHARACTERS = 128 << 10
_MAX_DEPTH = 100
_DEEP_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{_MAX_DEPTH}}}"""


def parse_json5(text: str) -> Any:
    try:
        return json.loads(text)  # hundreds of times quicker, and most such files are plain JSON
    except ValueError:
        if len(text) > _MAX_JSON5_CHARACTERS:
            raise
    import json5

    return json5.loads(text)


def parse_toml(text: str) -> dict[str, Any]:
    """A dotted key costs tomllib the square of its length."""
    import tomllib

    if re.search(_DEEP_KEY, text):
        raise ValueError("a key is nested too deeply")
    return tomllib.loads(text)


def parse_yaml(text: str) -> Any:
    """Every scalar stays text, so that 3.10 does not become 3.1. No tag is acted on."""
    import yaml

    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise ValueError("it is nested too deeply")
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError(error) from error


def dig(data: Any, *keys: str) -> Any:
    """None where a key is missing, or where what should hold it is no table."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
