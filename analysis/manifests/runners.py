"""make and just."""

import re

from analysis.manifests.reading import Reading

_VARIABLE = r"\$[({](\w+)[)}]"


def makefile(reading: Reading) -> None:
    values: dict[str, str] = {}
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
            name, operator, value = assignment.groups()
            values[name] = f"{values.get(name, '')} {value}" if operator == "+=" else value
        elif "$(eval" in text:
            reading.open_ended = True
        elif text.startswith(("$(error ", "$(warning ", "$(info ", "$(shell ")):
            continue
        elif rule := re.match(r"((?:\$\([^()]*+\)|[^:=])++):(?!=)", text):
            targets = re.sub(_VARIABLE, lambda each: values.get(each[1], each[0]), rule[1])
            _add_targets(reading, targets, line)


def _add_targets(reading: Reading, targets: str, line: int) -> None:
    for target in re.sub(r"\$\([^()]*+\)", "$", targets).split():
        if "%" in target or "$" in target or target == ".DEFAULT":
            # A rule for files, such as `%.o`, supplies nothing that a note would call a script.
            reading.open_ended |= target == ".DEFAULT" or not re.search(r"[%$].*\.\w+$", target)
        elif not re.fullmatch(r"\.[A-Z_]+|&", target):
            reading.script("make", target, line)


def justfile(reading: Reading) -> None:
    for match, line in reading.find(
        r"""^(?:alias +([\w-]+) *:=|@?([A-Za-z_][\w-]*+)(?:[ \t](?:"[^"\n]*"|'[^'\n]*'|[^:\n#"'])*+)?:(?!=))"""
    ):
        reading.script("just", match[1] or match[2], line)
    reading.open_ended = any(reading.find(r"""^(?:import\??[ \t]+["']|mod\??[ \t]+\w|set +fallback)"""))
