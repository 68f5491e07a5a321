"""Parse TOML and YAML that anyone may have written. What would take a parser down is refused with a ValueError."""

import re
from typing import Any

_MAX_DEPTH = 100
_DEEP_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{_MAX_DEPTH}}}"""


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
