"""Mix."""

import re

from analysis.manifests.reading import Reading, resolve


def mix_exs(reading: Reading) -> None:
    reading.drop_comments("#")
    attributes = {match[1]: match[2] for match, _ in reading.find(r'^[ \t]*@(\w+) +"([^"\n]*)"')}
    settings: dict[str, tuple[str | None, int]] = {}
    for match, line in reading.find(r'\b(app|version|elixir): *(?::(\w+)|"([^"\n]*)"|(@\w+))'):
        settings.setdefault(match[1], (resolve(match[2] or match[3] or match[4] or "", r"@(\w+)", attributes), line))
    if "app" in settings:
        reading.own(settings["app"][0], *settings.get("version", (None, settings["app"][1])))
    if "elixir" in settings:
        reading.tool("elixir", *settings["elixir"])
    for match, line in reading.find(r'\{\s*:(\w+),\s*(?:"([\d~<>=][^"\n]*)"|(?:git|github|path|in_umbrella):)'):
        reading.dependency("hex", match[1], match[2], line)
    for block, _ in reading.find(r"\baliases(?:\(\))?(?: +do|, *do:|:)\s*\[((?:[^\[\]]++|\[[^\[\]]*+\])*+)"):
        for alias in re.finditer(r'(?:(?<![\w"])(\w+)|"([\w.-]+)"): |\[[^\[\]]*+\]|"[^"\n]*+"', block[1]):
            if alias.lastindex:
                reading.script("mix", alias[alias.lastindex], reading.line_at(block.start(1) + alias.start()))
    # Mix and every dependency bring tasks of their own.
    reading.open_ended = True
