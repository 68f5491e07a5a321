"""pip, PEP 621, setuptools, Poetry, Pipenv, uv, PDM and Hatch."""

import re
from collections.abc import Iterator
from typing import Any

from analysis.manifests.model import Offer
from analysis.manifests.reading import Reading, listed, table, version_in
from stilltrue.formats import dig

# `packaging` would reorder the specifiers, and a finding quotes them as written.
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?+\s*+(?:\(?([<>=!~][^;#)\\]*+)|[;@#\\]|$)")
_MAX_SETUP_CFG_LENGTH = 256 << 10
_MAX_SETUP_CFG_LINES = 3000
_SETUP_LISTS = ("install_requires", "setup_requires", "tests_require", "extras_require")
_CHOICES: dict[Offer, str] = {
    "extra": "project.optional-dependencies tool.poetry.extras",
    "group": "dependency-groups tool.poetry.group tool.pdm.dev-dependencies",
    "program": "project.scripts project.gui-scripts tool.poetry.scripts",
}


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _package(reading: Reading, name: str, version: object, line: int) -> None:
    normal = _normalised(name)
    reading.dependency("pypi", name, version, line, normal, normal.replace("-", "_"))


def _requirement(reading: Reading, text: object, line: int) -> None:
    if isinstance(text, str) and (match := _REQUIREMENT.match(text.strip())):
        _package(reading, match[1], (match[2] or "").partition(" --")[0], line)


def requirements(reading: Reading) -> None:
    for line, text in enumerate(reading.text.split("\n"), 1):
        _requirement(reading, text, line)


def _each(project: Any, *keys: str) -> Iterator[tuple[str, ...]]:
    return ((*keys, name) for name in table(project, *keys))


def pyproject(reading: Reading) -> None:
    project = reading.toml()
    environments = list(_each(project, "tool", "hatch", "envs"))
    for keys in (
        ("project", "dependencies"),
        ("build-system", "requires"),
        ("tool", "uv", "dev-dependencies"),
        *_each(project, "project", "optional-dependencies"),
        *_each(project, "dependency-groups"),
        *_each(project, "tool", "pdm", "dev-dependencies"),
        *((*environment, "dependencies") for environment in environments),
    ):
        for text in listed(project, *keys):
            _requirement(reading, text, reading.line_of(*keys, str(text)))
    if python := dig(project, "project", "requires-python"):
        reading.tool("python", python, reading.line_of("project", "requires-python"))

    for keys in (
        ("tool", "poetry", "dependencies"),
        ("tool", "poetry", "dev-dependencies"),
        *((*group, "dependencies") for group in _each(project, "tool", "poetry", "group")),
    ):
        _packages(reading, project, keys)

    for keys in (
        ("project", "scripts"),
        ("project", "gui-scripts"),
        *(("tool", tool, "scripts") for tool in ("poetry", "pdm", "rye")),
        *(("tool", tool, "tasks") for tool in ("poe", "taskipy", "pixi")),
        *((*environment, "scripts") for environment in environments),
    ):
        for name in table(project, *keys):
            reading.script("python", name, reading.line_of(*keys, name))
    _choices(reading, project)
    reading.own_from(project, "project")
    reading.own_from(project, "tool", "poetry")
    dynamic = listed(project, "project", "dynamic")
    reading.open_ended = "scripts" in dynamic or bool(dig(project, "tool", "poe", "include"))


def _choices(reading: Reading, project: Any) -> None:
    for sort, places in _CHOICES.items():
        for keys in (place.split(".") for place in places.split()):
            for name in table(project, *keys):
                written = name if sort == "program" else _normalised(name)
                reading.choice(sort, written, reading.line_of(*keys, name))
    for tool in ("uv", "poetry"):
        if dig(project, "tool", tool, "dev-dependencies"):
            reading.choice("group", "dev", reading.line_of("tool", tool, "dev-dependencies"))


def _packages(reading: Reading, data: Any, keys: tuple[str, ...]) -> None:
    for name, entry in table(data, *keys).items():
        if name == "python":
            reading.tool(name, version_in(entry), reading.line_of(*keys, name))
        else:
            _package(reading, name, version_in(entry), reading.line_of(*keys, name))


def pipfile(reading: Reading) -> None:
    data = reading.toml()
    _packages(reading, data, ("packages",))
    _packages(reading, data, ("dev-packages",))
    for key in ("python_version", "python_full_version"):
        if version := dig(data, "requires", key):
            reading.tool("python", version, reading.line_of("requires", key))
    for name in table(data, "scripts"):
        reading.script("python", name, reading.line_of("scripts", name))


def setup_cfg(reading: Reading) -> None:
    import configparser

    # configparser takes the square of the number of bad lines, and of the length of a run of spaces.
    if len(reading.text) > _MAX_SETUP_CFG_LENGTH or reading.text.count("\n") > _MAX_SETUP_CFG_LINES:
        raise ValueError("it is too long")
    reading.text = re.sub(r"[^\S\n]{100,}", " " * 100, reading.text)
    parser = configparser.ConfigParser(interpolation=None, strict=False, default_section="")
    try:
        parser.read_string(reading.text)
    except configparser.Error as error:
        raise ValueError(error) from error
    name, version = (parser.get("metadata", key, fallback="") for key in ("name", "version"))
    reading.own(name, version if version[:1].isdigit() else None, reading.line_of("metadata", "version"))
    for section in parser.sections():
        for key, value in parser.items(section):
            position = reading.text.find(key, max(reading.text.find(f"[{section}]"), 0))
            for text in filter(None, value.split("\n")):
                position = max(reading.text.find(text, max(position, 0)), position)
                if section.startswith("options"):
                    is_extra = section == "options.extras_require"
                    if is_extra:
                        reading.choice("extra", _normalised(key), reading.line_of(key))
                    _setup_option(reading, "extras_require" if is_extra else key, text, reading.line_at(position))


def setup_py(reading: Reading) -> None:
    """Reads the literal arguments of `setup()`, and the names that they refer to. Nothing is run."""
    import ast
    import warnings

    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(reading.text)))
    assigned = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    pending = [(node.arg, node.value) for node in nodes if isinstance(node, ast.keyword) and node.arg]
    seen = set()
    own: dict[str, tuple[str, int]] = {}
    while pending:
        option, value = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        match value:
            case ast.Constant(str(text)):
                _setup_option(reading, option, text, value.lineno)
                own[option] = text, value.lineno
            case ast.Name(name) if name in assigned:
                pending.append((option, assigned[name]))
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                pending += [(option, part) for part in reversed(parts)]
                for key in getattr(value, "keys", ()) if option == "extras_require" else ():
                    if isinstance(key, ast.Constant):
                        reading.choice("extra", _normalised(str(key.value)), key.lineno)
            case ast.BinOp(left, ast.Add(), right):
                pending += [(option, right), (option, left)]
    if "name" in own:
        reading.own(own["name"][0], *own.get("version", (None, own["name"][1])))


def _setup_option(reading: Reading, option: str, text: str, line: int) -> None:
    if option in _SETUP_LISTS:
        _requirement(reading, text, line)
    elif option == "python_requires":
        reading.tool("python", text, line)
    elif option in ("entry_points", "console_scripts", "gui_scripts") and (match := re.match(r"([\w.-]+) *=", text)):
        reading.script("python", match[1], line)
        reading.choice("program", match[1], line)
