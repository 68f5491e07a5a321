"""Whether the project still serves a route, and which commit took it away."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from analysis.manifests import is_manifest
from analysis.observing.claim import Observation
from analysis.observing.routes.by_file import routes_at
from analysis.observing.routes.matching import Fit, Match, Matcher
from analysis.observing.routes.patterns import QUOTED_PATH, REST, is_generic, is_literal, same, segments_of
from analysis.observing.routes.renaming import new_path
from analysis.observing.routes.sources import may_declare_routes, paths_with
from analysis.repository.declarations import package_key
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.sightings import Sighting, Use, sight

_MAX_CHANGES = 200
_COMMENT = re.compile(r"\s*(?://|#(?!\[)|/?\*)")


class Route(Struct, dict=True):
    matcher: Matcher

    def check(self) -> Observation | None:
        if seen := self.holding:
            return seen
        if any(match.fit is Fit.SHORTENED for match in self.today):
            return None
        if self.today and self.today[0].fit is Fit.TIED:
            return self._lost_prefix(self.today[0])
        if not self.matcher.methods and self._is_still_spelt_out():
            return None
        if (departure := self.departure) is None:
            return None
        if seen := self._renamed(departure):
            return seen
        is_taken_over = any(self._took_over(match, departure) for match in self.today)
        return None if is_taken_over else self._what_became_of_it(departure)

    @cached_property
    def holding(self) -> Observation | None:
        """Needs no history."""
        matcher = self.matcher
        exact = next((match for match in self._matches() if match.fit is Fit.EXACT), None)
        if match := exact or next((each for each in self.today if each.unexplained and matcher.is_mounted(each)), None):
            return _declared_at(match.file, match.line)
        # Without a method, the note may mean all that lies under it.
        prefixes = () if matcher.methods else matcher.prefixes_in(matcher.files_with(matcher.anchor), matcher.segments)
        whole = ((file, each.line) for file, each in prefixes if len(each.segments) == len(matcher.segments))
        return next((_declared_at(*each) for each in whole), None)

    @cached_property
    def today(self) -> list[Match]:
        """The best first."""
        return sorted(self._matches(), key=lambda match: -match.fit)

    def _matches(self) -> Iterator[Match]:
        """The likeliest files first."""
        matcher, project = self.matcher, self.matcher.project
        named, quoting = matcher.named_in(project.tree.paths), matcher.files_with(matcher.anchor)
        files = [
            *filter(None, map(project.file, filter(routes_at, named))),
            *sorted(quoting, key=lambda file: not matcher.is_named_by(file.path)),
            *filter(None, map(project.file, (*named, *paths_with("[...", project.tree.paths)))),
        ]
        return filter(None, map(matcher.best_in, dict.fromkeys(files)))

    @cached_property
    def departure(self) -> Departure | None:
        matcher, project = self.matcher, self.matcher.project
        history = project.history
        # A method may be named on the line beside its path.
        search = project.changes_with if matcher.methods else project.changes_dropping
        changes = {change for spelling in matcher.spellings(matcher.anchor) for change in search(spelling)}
        named = matcher.named_in(history.paths)
        if len(matcher.segments) == 1 and not matcher.methods:
            # One word is as often a slash command or a folder, and any number of files are named after it.
            named = list(filter(routes_at, named))
        changes.update(change for path in named for change in history.changes_of(path))
        suspects = sorted(change for change in changes if len(change.old) > 1 and may_declare_routes(change.path))
        # Deleting a file is how most routes go, and costs one look.
        suspects = [change for index, change in enumerate(suspects) if index < _MAX_CHANGES or not change.new]
        return last_departure(filter(partial(matcher.may_be_lost_by, matcher.anchor), suspects), self._was_declared)

    def _was_declared(self, path: str, blob: str) -> bool:
        match = self.matcher.best_in(File(path, blob))
        if match is None or self.matcher.methods:
            return match is not None and match.fit >= Fit.SHORTENED
        # Where only the file's name has its last word, the note may as well mean the folder.
        is_spelt = self.matcher.anchor not in match.unexplained or "api" in self.matcher.segments[:1]
        return match.fit >= Fit.TIED and is_spelt

    def _took_over(self, match: Match, departure: Departure) -> bool:
        """A route that fits loosely may be the same one written anew, unless it was there all along."""
        changes = self.matcher.project.history.changes_of(match.file.path)
        since = [change for change in changes if change.time >= departure.change.time]
        before = File(match.file.path, since[-1].old) if since else match.file
        return not before.blob or self.matcher.count_loose(before) < self.matcher.count_loose(match.file)

    def _renamed(self, departure: Departure) -> Observation | None:
        now = new_path(self.matcher, departure)
        if now is None or (seen := Route(replace(self.matcher, written=now)).holding) is None:
            return None
        return Observation("renamed", f"It is {now} now.", now, departure, seen.found, replacement=now)

    def _what_became_of_it(self, departure: Departure) -> Observation | None:
        matcher, left = self.matcher, departure.change
        any_method = Route(replace(matcher, methods=()))
        if matcher.methods and (rest := [match for match in any_method.today if match.fit >= Fit.TIED]):
            message = f"It no longer answers {' or '.join(matcher.methods)}, in {rest[0].file.path}."
            return Observation("changed", message, departure=departure, is_minor=self._may_have_moved(departure))
        if self._is_still_spelt_out():
            return None
        message = f"It was removed from {left.path}." if left.new else f"{left.path} was deleted."
        is_minor = self._may_have_moved(departure)
        is_a_guess = self._went_to_a_library(departure) or self._has_kept_its_end(left.path)
        return Observation("gone", message, departure=departure, is_minor=is_minor, is_a_guess=is_a_guess)

    def _has_kept_its_end(self, path: str) -> bool:
        """Its last word may still be declared in that file, under routers that are nested in another way."""
        project, segments = self.matcher.project, self.matcher.segments
        end = segments[-1:] if is_literal(segments[-1]) else segments[-2:]
        text = project.files.text(file.blob) if len(segments) > 2 and (file := project.file(path)) else ""
        return is_literal(end[0]) and any(same(segments_of(each), end) for each in QUOTED_PATH.findall(text))

    def _went_to_a_library(self, departure: Departure) -> bool:
        """Whether its commit brought in a package that is named after it, and that may serve it now."""
        matcher = self.matcher
        words = [package_key(each) for each in matcher.segments if not is_generic(each) and len(each) > 3][:1]
        keys = matcher.declarations.package_keys
        changes = matcher.project.history.changes_in(departure.change.commit)
        edits = (each for each in changes if each.new and each.old and is_manifest(each.path))
        added = (key for each in edits for key in keys(each.path, each.new) - keys(each.path, each.old))
        return any(word in key for key in added for word in words)

    def _is_still_spelt_out(self) -> bool:
        """Then it may be declared in a way that is not known here, or be served by something else."""
        project = self.matcher.project
        if not all(map(is_literal, self.matcher.segments)):
            return self._is_still_requested()
        for file in project.files_with(self.matcher.written):
            content, word = project.files.content(file.blob), self.matcher.written.encode()
            is_whole = any(b"%s%s" % (quote + word, quote) in content for quote in (b'"', b"'", b"`"))
            found = sight(project, file, self.matcher.written) if is_whole and may_declare_routes(file.path) else None
            if found and found.use > Use.IN_STRING:
                return True
        return False

    def _is_still_requested(self) -> bool:
        """In a string with any spelling of its parameters. One word and a parameter could be anything."""
        matcher = self.matcher
        files = matcher.files_with(matcher.anchor) if sum(map(is_literal, matcher.segments)) > 1 else []
        texts = (matcher.project.files.text(file.blob) for file in files)
        lines = (line for text in texts for line in text.split("\n") if len(line) < 300 and not _COMMENT.match(line))
        paths = (path for line in lines if matcher.anchor in line.lower() for path in QUOTED_PATH.findall(line))
        return any(same(segments_of(path), matcher.segments) for path in paths)

    def _may_have_moved(self, departure: Departure) -> bool:
        """Whether its commit quoted the route's last word in a new place, or a catch-all stands in its way."""
        project, word = self.matcher.project, self.matcher.anchor.encode()
        marks = [b"%s%s%s" % (before, word, quote) for quote in (b'"', b"'") for before in (b"/", quote)]

        def count(blob: str) -> int:
            return sum(map(project.files.content(blob).count, marks))

        quoting = {file.path for file in project.files_with(word.decode())}
        changes = (each for each in project.history.changes_in(departure.change.commit) if each.path in quoting)
        has_gained = any(may_declare_routes(each.path) and count(each.new) > count(each.old) for each in changes)
        is_caught = any("[..." in match.file.path and "/api/" in match.file.path for match in self.today)
        return has_gained or is_caught or self.matcher.segments[-1] == REST

    def _lost_prefix(self, match: Match) -> Observation | None:
        """The route is there, and the prefix that the note gives it may not be."""
        matcher, project, rest = self.matcher, self.matcher.project, match.unexplained
        words = [segment for segment in rest if is_literal(segment)]
        # A framework may make the prefix of the names of the file and its folders.
        if not words or not is_literal(rest[-1]) or set(words) <= set(re.split(r"[/.]", match.file.path)):
            return None
        today = (file for file in project.files_with(words[-1]) if not file.path.endswith((".json", ".snap")))
        spelt = [b"%s%s" % (before, words[-1].encode()) for before in (b"/", b'"', b"'")]
        for file in today:
            found = any(each in project.files.content(file.blob) for each in spelt) and may_declare_routes(file.path)
            if found and (is_generic(words[-1]) or next(matcher.prefixes_in([file], rest), None)):
                return None
        changes = [change for change in project.changes_with(words[-1]) if may_declare_routes(change.path)]
        departure = last_departure(
            filter(partial(matcher.may_be_lost_by, words[-1]), changes[:_MAX_CHANGES]),
            lambda *file: next(matcher.prefixes_in([File(*file)], rest), None) is not None,
        )
        if departure is None:
            return None
        message = f"Its prefix /{'/'.join(rest)} was removed from {departure.change.path}."
        return Observation("changed", message, departure=departure, is_minor=self._may_have_moved(departure))


def _declared_at(file: File, line: int) -> Observation:
    return Observation("holds", f"It is declared in {file.path}.", found=[Sighting(Use.CODE, file, line)])
