"""How well the routes of a project, today or in one version of a file, answer to the one that a note writes."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import chain

from msgspec import Struct

from analysis.observing.routes.by_file import exported_methods, routes_at
from analysis.observing.routes.patterns import ANY, Piece, Segments, covers, is_generic, is_literal, same, segments_of
from analysis.observing.routes.sources import (
    dropped_words,
    has_verbs,
    may_declare_routes,
    paths_with,
    pieces_of,
    pieces_through,
    quotes,
)
from analysis.repository.declarations import Declarations
from analysis.repository.files import File
from analysis.repository.history import FileChange
from analysis.repository.project import Project
from analysis.repository.tree import PathIndex, stem_of
from analysis.repository.words import folded


class Fit(IntEnum):
    LOOSE = 1
    """It would catch the request, or has the same end and nothing to tie it to the rest."""
    SHORTENED = 2
    """The note leaves out its first segments."""
    TIED = 3
    """Its file is about what comes before it, but no prefix is known that gives the whole path."""
    EXACT = 4


class Match(Struct, frozen=True):
    """`unexplained` are the first segments of the note's path, which the file itself does not give."""

    fit: Fit
    file: File
    line: int
    unexplained: Segments = ()


class Matcher(Struct, dict=True):
    project: Project
    declarations: Declarations
    written: str
    methods: tuple[str, ...]

    @cached_property
    def segments(self) -> Segments:
        """A number stands for a parameter."""
        return tuple(ANY if segment.isdigit() else segment for segment in segments_of(self.written))

    def spellings(self, word: str) -> list[str]:
        """Segments are compared in lower case, and files are searched letter for letter."""
        return list(dict.fromkeys([word, *(each for each in self.written.split("/") if each.lower() == word)]))

    def files_with(self, word: str) -> list[File]:
        files = (file for spelling in self.spellings(word) for file in self.project.files_with(spelling))
        return [file for file in dict.fromkeys(files) if may_declare_routes(file.path)]

    @cached_property
    def anchor(self) -> str:
        """The last word of the path, which any file that declares it has in its text or in its own path."""
        words = [segment for segment in self.segments if not is_generic(segment)]
        # A resource has `edit` without saying so.
        return "".join(words[-2:-1] if self.segments[-2:] == (ANY, "edit") else words[-1:])

    @cached_property
    def _stem(self) -> str:
        return _singular(self.anchor)

    def is_named_by(self, path: str) -> bool:
        return self._stem in folded(path)

    def named_in(self, index: PathIndex) -> list[str]:
        return paths_with(self._stem, index)

    def may_be_lost_by(self, word: str, change: FileChange) -> bool:
        """Spares reading the routes in every version of a file."""
        if not change.new or routes_at(change.path):
            return True
        dropped = dropped_words(self.project.files, change.old, change.new)
        return word in dropped or "/" in dropped

    def best_in(self, file: File) -> Match | None:
        return max(self._in_file(file), key=lambda match: match.fit, default=None)

    def count_loose(self, file: File) -> int:
        best = {match.line: match.fit for match in sorted(self._in_file(file), key=lambda match: match.fit)}
        return list(best.values()).count(Fit.LOOSE)

    def _in_file(self, file: File) -> Iterator[Match]:
        files = self.project.files
        for route in routes_at(file.path):
            fit = self._fit_of_whole(route.segments)
            if fit and self._allows(route.methods or exported_methods(files.content(file.blob))):
                # Nothing but routing by file puts brackets in a path.
                is_routed = (
                    not route.frameworks or "[" in file.path or any(map(self.declarations.named, route.frameworks))
                )
                yield Match(fit if is_routed else Fit.LOOSE, file, 1)
        # A file that only its name ties to the route is one of routes, or of a controller.
        is_quoted = quotes(files, self.anchor, file.blob)
        if is_quoted or (self.is_named_by(file.path) and has_verbs(files, file.blob)):
            yield from self._of_pieces(file, pieces_of(files, file.blob, stem_of(file.path), None))
        for user, pieces in pieces_through(self.project, file, self.anchor) if is_quoted else ():
            yield from self._of_pieces(user, pieces)

    def _of_pieces(self, file: File, pieces: list[Piece]) -> Iterator[Match]:
        prefixes = [piece for piece in pieces if piece.is_prefix and piece.segments]
        for piece in pieces:
            if piece.is_route and self._allows(piece.methods) and not (piece.is_page and self._is_no_page(piece)):
                yield from self._of_piece(file, piece, prefixes)

    def _is_no_page(self, page: Piece) -> bool:
        """A page and the endpoint behind it often end alike."""
        return ("api" in self.segments and "api" not in page.segments) or not self._allows(("GET",))

    def _allows(self, methods: tuple[str, ...]) -> bool:
        served = {*methods, "OPTIONS", *(["HEAD"] if "GET" in methods else [])}
        return not methods or not self.methods or not served.isdisjoint(self.methods)

    def _fit_of_whole(self, declared: Segments) -> Fit | None:
        written = self.segments
        if same(declared, written):
            return Fit.EXACT
        if same(declared[-len(written) :], written):
            return Fit.SHORTENED if all(map(is_generic, declared[: -len(written)])) else Fit.LOOSE
        return Fit.LOOSE if covers(declared, written) else None

    def _of_piece(self, file: File, route: Piece, prefixes: list[Piece]) -> Iterator[Match]:
        own = (*_prefix_for(route, prefixes), *route.segments)
        # Where the file's own prefix was misjudged, the route alone still fits loosely.
        for declared in dict.fromkeys((own, route.segments)):
            rest = self.segments[: max(len(self.segments) - len(declared), 0)]
            if not rest:
                fit = self._fit_of_whole(declared)
            elif same(declared, self.segments[len(rest) :]):
                words = [segment for segment in rest if not is_generic(segment)]
                is_tied = not words or _is_about(words[-1], file.path)
                fit = Fit.TIED if is_tied else Fit.LOOSE if any(map(is_literal, declared)) else None
            else:
                fit = None
            if fit:
                yield Match(fit if declared is own else min(fit, Fit.LOOSE), file, route.line, rest)

    def is_mounted(self, match: Match) -> bool:
        """Whether today's prefixes, wherever they are declared, spell out what the match leaves unexplained."""
        return self._spell(match.unexplained, match.file if match.fit is Fit.LOOSE else None)

    def _spell(self, rest: Segments, mounted: File | None) -> bool:
        """The last prefix must name the `mounted` file."""
        if not (words := [segment for segment in rest if is_literal(segment)]):
            return not rest
        for _, piece in self.prefixes_in(self.files_with(words[-1]), rest):
            is_for_it = mounted is None or _is_about(stem_of(mounted.path).partition(".")[0], piece.words)
            if is_for_it and self._spell(rest[: -len(piece.segments)], None):
                return True
        return False

    def prefixes_in(self, files: Iterable[File], rest: Segments) -> Iterator[tuple[File, Piece]]:
        """Those in which `rest` ends."""
        word = next(segment for segment in reversed(rest) if is_literal(segment))
        for file in files:
            if quotes(self.project.files, word, file.blob):
                own = pieces_of(self.project.files, file.blob, stem_of(file.path), None)
                for home, pieces in chain([(file, own)], pieces_through(self.project, file, word)):
                    prefixes = (piece for piece in pieces if piece.is_prefix and piece.segments)
                    yield from ((home, each) for each in prefixes if same(each.segments, rest[-len(each.segments) :]))


def _prefix_for(route: Piece, prefixes: list[Piece]) -> Segments:
    """That of the blocks around it, of its router, or else of the class that it is in."""
    above = [piece for piece in prefixes if piece.line < route.line]
    if around := [piece for piece in above if route.line < piece.last_line]:
        return tuple(segment for piece in around for segment in piece.segments)
    own = [piece for piece in above if piece.router == route.router and not piece.last_line and not piece.is_route]
    # A prefix with more on its line mounts something else.
    own = [piece for piece in own if piece.router or not re.search(r"\w", piece.words)]
    return own[-1].segments if own else ()


def _is_about(segment: str, path: str) -> bool:
    """`order-items` is what `OrderItemController.java` and `order_items.py` are about."""
    return _singular(segment) in folded(path)


def _singular(segment: str) -> str:
    return re.sub(r"(?<=...)(?:ies|e?s|y)$", "", folded(segment))
