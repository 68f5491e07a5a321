"""make, just and Task."""

import re

from analysis.manifests.reading import Reading, listed, table

_VARIABLE = r"\$[({](\w+)[)}]"
_MAX_EXPANDED = 1 << 20


class _Variables:
    """A long value that is named many times would fill the memory, so all expansions share one allowance."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}
        self._room = _MAX_EXPANDED

    def assign(self, name: str, operator: str, value: str) -> None:
        if operator == "+=" and name in self._values:
            self._values[name].append(value)
        else:
            self._values[name] = [value]

    def expand(self, reference: re.Match[str]) -> str:
        if self._room <= 0 or reference[1] not in self._values:
            return reference[0]
        value = " ".join(self._values[reference[1]])
        self._room -= len(value)
        return value


def makefile(reading: Reading) -> None:
    variables = _Variables()
    in_define = False
    for match, line in reading.find(r"^(?!\t)(?:[^\n\\]++|\\\n?)++"):
        text = match[0].replace("\\\n", " ").partition("#")[0].strip()
        directive = re.match(r"(?:(?:export|override) +)*([\w-]*)(?: |$)|", text)
        word = directive[1] if directive else None
        if word in ("define", "endef"):
            in_define = word == "define"
        elif in_define or word in ("ifeq", "ifneq", "ifdef", "ifndef", "else", "vpath"):
            continue
        elif word in ("include", "-include", "sinclude"):
            # An included .env sets variables, not targets.
            reading.open_ended |= not all(".env" in name for name in text.split()[1:])
        elif assignment := re.match(r"(?:(?:export|override) +)*([^\s:=?+!]+)\s*(:*=|\?=|\+=|!=)\s*(.*)", text):
            variables.assign(*assignment.groups())
        elif "$(eval" in text:
            reading.open_ended = True
        elif text.startswith(("$(error ", "$(warning ", "$(info ", "$(shell ")):
            continue
        elif rule := re.match(r"((?:\$\([^()]*+\)|\\:|[^:=])++):(?!=)", text):
            _add_targets(reading, re.sub(_VARIABLE, variables.expand, rule[1]).replace("\\:", ":"), line)


def _add_targets(reading: Reading, targets: str, line: int) -> None:
    for target in re.sub(r"\$\([^()]*+\)", "$", targets).split():
        if "%" in target or "$" in target or target == ".DEFAULT":
            # A rule for files, such as `%.o`, supplies nothing that a note would call a script.
            reading.open_ended |= target == ".DEFAULT" or not re.search(r"\.\w++$", target)
        elif not re.fullmatch(r"\.[A-Z_]+|&", target):
            reading.script("make", target, line)


def justfile(reading: Reading) -> None:
    for match, line in reading.find(
        r"""^(?:alias +([\w-]+) *:=|@?([A-Za-z_][\w-]*+)(?:[ \t](?:"[^"\n]*"|'[^'\n]*'|[^:\n#"'])*+)?:(?!=))"""
    ):
        reading.script("just", match[1] or match[2], line)
    reading.open_ended = any(reading.find(r"""^(?:import\??[ \t]+["']|mod\??[ \t]+\w|set +fallback)"""))


def taskfile(reading: Reading) -> None:
    document = reading.yaml()
    for name, task in table(document, "tasks").items():
        for each in (name, *listed(task, "aliases")):
            reading.script("task", str(each), reading.line_of("tasks", *name.split(":")))
    reading.open_ended = bool(table(document, "includes")) or any("*" in str(name) for name in table(document, "tasks"))
