"""Claims that a skill, slash command or subagent exists.

Users and plugins bring their own, so a name is a claim only if the repository has, or once had, one of that name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from analysis.kept import once_a_task
from analysis.observing.claim import Claim, Observation, unchecked
from analysis.observing.following.files import departure_of, follow_path
from analysis.observing.links.settings import values_of
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, Style
from analysis.repository.history import FileChange
from analysis.repository.ignoring import is_ignored
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.tree import PathIndex, sort_of_path

_FILE = re.compile(
    r"(?:^|/)(?P<skill>[^/]+)/SKILL\.md$"
    r"|(?:^|/)(?:commands?|prompts|workflows)/(?P<group>(?:[^/]+/)*)(?P<command>[^/]+?)(?:\.prompt)?\.(?:md|toml)$"
    r"|(?:^|/)agents?/(?:[^/]+/)*(?P<agent>[^/]+?)(?:\.agent)?\.(?:md|toml)$"
)
_LOADED = re.compile(r"(?:^|/)\.[\w-]+/(?:skills?|commands?|prompts|workflows|agents?)/")
_NAME = re.compile(
    r"(?<![\w/.:$@~)\]}<>-])(?P<mark>[/$]|@(?:agent-)?)?(?P<name>[a-z][\w-]*+(?::[\w-]++)*+)(?![/(=]|\.\w)"
)
_NOUN = r"(?:skill|sub-?agent|agent|slash command)"
_NOUN_AFTER = re.compile(rf"[`*\s]{{1,4}}{_NOUN}\b", re.IGNORECASE)
_NOUN_BEFORE = re.compile(rf"\b{_NOUN}(?:_type)?[`*\s:=(\"']{{1,5}}$", re.IGNORECASE)
_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|cd|ls)\W{1,4}$")
_DECLARED_NAME = re.compile(r"""^name\s*[:=]\s*["']?([\w:-]+)""", re.MULTILINE)
_PUT_ELSEWHERE = re.compile(r"plugin|marketplace|shared|\bglobal|user[- ](?:level|scope)|dotfiles|~/\.", re.IGNORECASE)
_BUILT_IN = frozenset(
    """agents batch clear code-review compact config context debug doctor explore help hooks init loop mcp memory model
    plan pr-comments release-notes resume review rewind run security-review simplify skill-creator stats status tasks
    todos usage verify""".split()  # noqa: SIM905
)


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    known = _by_name(scope.project.history.paths, loaded_only=True)
    if not known or block.kind == "tree":
        return
    for found in _NAME.finditer(block.text):
        if found["name"] in known and block.is_free(*found.span()):
            mention = Mention.at(block, *found.span("name"))
            if _is_called(found, block) or _has_its_noun(mention):
                block.take(*found.span())
            elif found["mark"] or not _stands_for_nothing_else(mention, scope.project):
                continue
            yield _claim(mention, scope)


def find_in_setting(block: Block, scope: Scope) -> Iterator[Claim]:
    for value in values_of(("skills", "agent"), scope):
        if value.block is block and value.text in _by_name(scope.project.history.paths, loaded_only=True):
            yield _claim(value, scope)


def _is_called(found: re.Match[str], block: Block) -> bool:
    """As `/name`, `$name` or `@name`. In a fence, only at the start of a line."""
    before = block.text[: found.start()]
    return bool(found["mark"]) and not _REQUEST.search(before[-12:]) and not (block.kind == "code" and before.strip())


def _has_its_noun(mention: Mention) -> bool:
    text = mention.block.text
    is_set_off = mention.style in (Style.CODE, Style.BOLD) or "-" in mention.text
    before = text[max(0, mention.start - 24) : mention.start]
    return is_set_off and bool(_NOUN_AFTER.match(text, mention.end) or _NOUN_BEFORE.search(before))


def _stands_for_nothing_else(mention: Mention, project: Project) -> bool:
    """A name of several words that is marked as one, and that no file or folder of the code ever had."""
    if "-" not in mention.text or mention.style is not Style.CODE or mention.block.kind == "code":
        return False
    ever = project.history.paths
    return all(_LOADED.search(f"{path}/") for path in (*ever.named(mention.text), *ever.with_stem(mention.text)))


@sort_of_path
def _may_be_one(path: str) -> bool:
    return path.endswith((".md", ".toml")) and bool(_FILE.search(path))


def _by_name(index: PathIndex, *, loaded_only: bool) -> dict[str, list[str]]:
    return _files_by_name(index, loaded_only)


@once_a_task
def _files_by_name(index: PathIndex, loaded_only: bool) -> dict[str, list[str]]:
    """Outside a host's folder, one may still be linked in, or be installed as a plugin."""
    found = defaultdict(list)
    for path in index.of_sort(_may_be_one):
        if (not loaded_only or _LOADED.search(path)) and (file := _FILE.search(path)):
            name = file["skill"] or file["command"] or file["agent"]
            for each in {name, (file["group"] or "").replace("/", ":") + name}:
                found[each].append(path)
    return dict(found)


def _claim(mention: Mention, scope: Scope) -> Claim:
    is_there = mention.text in _by_name(scope.project.tree.paths, loaded_only=False)
    return Claim("link", mention, partial(_check, mention, scope), [] if is_there else [mention.text])


def _check(mention: Mention, scope: Scope) -> Observation | None:
    project, name = scope.project, mention.text
    today = _by_name(project.tree.paths, loaded_only=False)
    links = [path for path in project.tree.paths.named(name) if path in project.tree.opaque]
    if there := today.get(name) or links or _declaring(name, project):
        return Observation("holds", "It is there.", paths=there[:1])
    formers = _by_name(project.history.paths, loaded_only=True)[name]
    left = [(departure.change, path) for path in formers if (departure := departure_of(project, path))]
    former = min(left)[1] if left else None
    if former is None or (fate := follow_path(project, former)) is None:
        return None
    change = fate.departure.change
    was_named_before = scope.first_mentioned(mention) <= change.time
    is_said_elsewhere = mention.block.heading and _PUT_ELSEWHERE.search(mention.block.heading.text[:200])
    if not was_named_before or is_said_elsewhere or _may_come_from_elsewhere(name, change, project):
        return unchecked("not_in_repository", f"{former} was removed, but something else may go by that name.")
    if heirs := [heir for heir, paths in today.items() if len(fate.places) == 1 and fate.places[0] in paths]:
        heir = max(heirs, key=lambda each: ((":" in each) == (":" in name), each))
        return Observation("renamed", f"It is {heir} now.", heir, fate.departure, paths=fate.places, replacement=heir)
    # Git cannot show that it did not go to a collection that everyone installs.
    return Observation("gone", f"{former} was removed.", departure=fate.departure, is_minor=True)


def _declaring(name: str, project: Project) -> list[str]:
    """A subagent or a skill goes by the name in its front matter, whatever its file is called."""
    paths = sorted({path for paths in _by_name(project.tree.paths, loaded_only=True).values() for path in paths})
    files = filter(None, map(project.file, paths))
    return [file.path for file in files if name in _DECLARED_NAME.findall(project.files.text(file.blob)[:1000])]


def _may_come_from_elsewhere(name: str, removal: FileChange, project: Project) -> bool:
    """From the host itself, a plugin or each user's own folder. Or else it is a route or a command of the product."""
    message = project.files.text(removal.commit).partition("\n\n")[2]
    if name in _BUILT_IN or is_ignored(project, removal.path) or _PUT_ELSEWHERE.search(message[:600]):
        return True
    lists = (".claude/settings.json", *project.tree.paths.named("skills-lock.json"))
    if any(f'"{name}{end}' in _text_of(path, project) for path in lists for end in '@"'):
        return True
    quoted = re.compile(rf"""["'`]/{re.escape(name)}(?![\w.-])""")
    sources = (file for file in project.files_with(name) if role_of(file.path) is Role.SOURCE)
    return "-" not in name and any(quoted.search(project.files.text(file.blob)) for file in islice(sources, 200))


def _text_of(path: str, project: Project) -> str:
    return project.files.text(project.tree.blobs.get(path, ""))
