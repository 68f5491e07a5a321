"""Claims that a script, a target, a recipe or a task can be run."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from analysis.manifests import Manifest
from analysis.observing.claim import Claim, Observation, not_here, on_branch
from analysis.observing.following.words import follow_word
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.stance import is_plainly_asserted
from analysis.repository.history import last_departure
from analysis.repository.sightings import Sighting, Use

_OPTIONS = r"(?:(?:-C|-F|-w|--(?:filter|dir|cwd|prefix|workspace))[ =]\S+ +|--?[\w=-]+ +|[A-Z_]+=\S* +)*"
_NAME = r"(?P<name>:?[A-Za-z][\w:./-]*(?<![:./]))(?![\w/=*<{$-]|[:.-][\w*<{$])"
# For each runner: the words that can only run one of its scripts, and those that may run anything.
_RUNNERS = {
    "npm": (r"(?:npm|pnpm) +{0}run(?:-script)?", r"(?:yarn|bun) +{0}run|pnpm|yarn(?: +workspace +\S+)?|bun|npm"),
    "make": ("make", None),
    "just": ("just", None),
    "task": ("task", None),
    "python": (None, r"(?:uv|poetry|pdm|hatch|pipenv) +run|poe"),
    "gradle": (None, r"(?:\./)?gradlew(?:\.bat)?|gradle"),
    "composer": (r"composer +run(?:-script)?", "composer"),
    "rake": (None, r"rake|rails"),
    "cargo": (None, "cargo"),
}
_ANY_RUNNER = re.compile(r"(?:npm|yarn|bun|make|just|task|run|poe|gradlew?|\.bat|composer|rake|rails|cargo) ")
_BUILT_IN = re.compile(
    r"(?:bun|npm|pnpm|yarn|composer) +(?:install|ci|add|remove|update|audit|publish|pack|link|init)$"
    r"|bun (?:test|build)$"
)
_STARTS_COMMAND = re.compile(r"(?:^|[`$;&|>]|\bsudo|\btime|=\S*)\s*$")


@cache
def _commands() -> list[tuple[str, bool, re.Pattern[str]]]:
    """Slow to compile, and many notes have no command."""
    return [
        (runner, is_sure, re.compile(rf"(?<![\w.-])(?:{words.format(_OPTIONS)}) +{_OPTIONS}{_NAME}"))
        for runner, patterns in _RUNNERS.items()
        for is_sure, words in zip((True, False), patterns, strict=True)
        if words
    ]


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for runner, is_sure, pattern in _commands() if _ANY_RUNNER.search(block.text) else ():
        for found in pattern.finditer(block.text):
            in_code = block.code_span_at(found.start()) and block.code_span_at(found.end() - 1)
            is_command = (
                _STARTS_COMMAND.search(block.text[: found.start()][-80:])
                if runner in ("make", "just", "task")
                else True
            )
            if (
                (in_code or " run " in found[0])
                and is_command
                and block.is_free(*found.span())
                and not _BUILT_IN.match(found[0])
            ):
                mention = Mention.at(block, *found.span())
                script = _Script(
                    scope,
                    mention,
                    runner,
                    found["name"].rpartition(":")[2] if runner == "gradle" else found["name"],
                    is_sure,
                )
                if "." not in script.name and (is_sure or "/" not in script.name):
                    block.take(*found.span("name"))
                yield Claim("script", mention, script.check)


class _Script(Struct):
    scope: Scope
    mention: Mention
    runner: str
    name: str
    is_sure: bool

    def _line_in(self, manifest: Manifest, name: str) -> int | None:
        return next((one.line for one in manifest.scripts if (one.runner, one.name) == (self.runner, name)), None)

    def _today(self, name: str) -> Sighting | None:
        lines = ((file, self._line_in(manifest, name)) for file, manifest in self.scope.declarations.today)
        return next((Sighting(Use.TEXT, file, line) for file, line in lines if line), None)

    def _was_declared(self, path: str, blob: str) -> bool:
        return self._line_in(self.scope.declarations.manifest(path, blob), self.name) is not None

    def check(self) -> Observation | None:
        project, declarations = self.scope.project, self.scope.declarations
        if found := self._today(self.name):
            return Observation("holds", f"It is declared in {found.file.path}.", found=[found])
        manifests = [
            manifest for _, manifest in declarations.today if any(one.runner == self.runner for one in manifest.scripts)
        ]
        if not self.is_sure and declarations.named(self.name):
            return None
        if departure := last_departure(declarations.changes_dropping(self.name), self._was_declared):
            # In package.json the line holds the command too, so the rest of it being the same is proof enough.
            now = follow_word(
                project, self.name, departure, rb"[\w:.-]*\w", least_likeness=0 if self.runner == "npm" else 0.5
            )
            if now and (found := self._today(now)):
                replacement = self.mention.text.removesuffix(self.name) + now
                return Observation(
                    "renamed", f"It was renamed to {now}.", now, departure, [found], replacement=replacement
                )
            return Observation("gone", f"It was removed from {departure.change.path}.", departure=departure)
        if not self.is_sure or "/" in self.name:
            return None
        for branch, file in declarations.on_branches():
            if self.name.encode() in project.files.content(file.blob) and self._was_declared(*file):
                return on_branch(branch, file.path)
        is_closed = manifests and not any(manifest.open_ended for manifest in manifests)
        if is_closed and project.knows_all_paths and self.scope.is_about_project and is_plainly_asserted(self.mention):
            return Observation("never_existed", "No commit ever declared it.")
        return not_here()
