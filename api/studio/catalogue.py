"""Studio's words. Each language is a folder of TOML files in `messages`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "pt-BR": "Português (Brasil)"}

_FOLDER = Path(__file__).with_name("messages")


class Catalogue:
    """A message is a format string, or a pair of them for a `count` of one and for any other."""

    def __init__(self, language: str) -> None:
        self.sections: dict[str, dict[str, Any]] = {}
        for path in (_FOLDER / language).glob("*.toml"):
            self.sections |= tomllib.loads(path.read_text(encoding="utf-8"))

    def text(self, key: str, **values: object) -> str:
        section, name = key.split(".")
        message = self.sections[section][name]
        form: str = message if isinstance(message, str) else message[values["count"] != 1]
        if isinstance(count := values.get("count"), int):
            values["count"] = self.number(count)
        return form.format(**values)

    def number(self, value: int) -> str:
        return f"{value:,}".replace(",", self.sections["format"]["thousands"])


@cache
def catalogue(language: str) -> Catalogue:
    return Catalogue(language)


def preferred_language(accept_language: str) -> str:
    """Browsers list languages in order of preference."""
    known = {language.partition("-")[0]: language for language in LANGUAGES}
    asked = re.findall(r"(?:^|,)\s*([a-z]+)", accept_language.lower())
    return next((known[each] for each in asked if each in known), "en")
