"""Which edits of history touched a name. History is read from its newest end, and only as far back as is asked."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from itertools import accumulate

from msgspec import Struct, field

from analysis.kept import stored
from analysis.repository.declaring import declaring_prefixes
from analysis.repository.edits import EditTexts, edit_key
from analysis.repository.files import Files
from analysis.repository.history import FileChange, History
from analysis.repository.ledger import Ledger
from analysis.repository.objects import MAX_BLOB_BYTES, GitObjects
from analysis.repository.roles import PROGRAM_ROLES, Role, is_borrowed, role_of
from analysis.repository.scan import Hits, Index, Matcher, Scan, add_hits, numbers_in, term_of

MAX_DATA_BYTES = 512 << 10
"""A configuration or text file past this size is data, and is not searched for names."""
MAX_HISTORY_BYTES = 384 << 20

_ALWAYS_RECENT_BYTES = 48 << 20
_RECENT_SECONDS = 2 * 365 * 86_400
_STRIDES = 32
_LONG_SEARCH_BYTES = 16 << 20
_EDITS_AT_ONCE = 8192
_EDITS_AHEAD_AT_ONCE = 1024
_WEIGHT_BYTES = array("I").itemsize


def size_limit(role: Role) -> int:
    return MAX_BLOB_BYTES if role in PROGRAM_ROLES else MAX_DATA_BYTES


def _is_searched(path: str) -> bool:
    return role_of(path) is not Role.INERT and not is_borrowed(path)


class _Searched(Struct):
    """Edits are known by their numbers in the log. All that is here concerns those below `top`."""

    top: int = 0
    anchors: list[str] = []
    """Commits of the line, ever further apart, by which another revision finds how much of this it shares."""
    weighed: int = 0
    weights: bytearray = field(default_factory=bytearray)
    """From edit `weighed` on: the size of the version that it replaced, or zero if that is not searched."""
    absent: list[int] = []
    oversized: list[int] = []
    """These two list the edits of source files whose old version is not searched."""
    hits: dict[bytes, Hits] = {}
    """Twice the number of each edit that touched a term, plus one if it dropped a line with it."""


class Past:
    """`expected` is the live set of the terms that will be asked for. No edit before number `floor` is searched."""

    def __init__(
        self,
        history: History,
        files: Files,
        texts: EditTexts,
        objects: GitObjects,
        expected: set[bytes],
        ledger: Ledger,
        before_a_long_search: Callable[[], None],
        floor: int,
    ) -> None:
        self._floor = floor
        self._before_a_long_search = before_a_long_search
        self._history, self._log = history, history.log
        self._files, self._texts, self._objects = files, texts, objects
        self._expected = expected
        self._ledger = ledger
        self.kept = files.kept
        self._top = len(self._log.edit_paths)
        self._totals = [0]
        """The weight of none, one, two and so on of the newest edits."""

    def changes_with(self, name: str, since: int | None, *, only_dropping: bool = False) -> list[FileChange]:
        start = self.recent_start if since is None else self._within(MAX_HISTORY_BYTES, self._first_edit_at(since))
        keys = self._uncommitted[only_dropping].keys_with(name)
        uncommitted = sorted(change for key in keys for change in self._uncommitted_edits[key])
        return uncommitted + self._history.changes(self._edits_with(term_of(name), start, only_dropping))

    def ever_had(self, name: str) -> bool:
        if self.changes_with(name, None, only_dropping=True):
            return True
        return bool(self._edits_with(term_of(name), self._within(MAX_HISTORY_BYTES, 0), only_dropping=True))

    @stored
    def may_drop_a_definition(self, name: str, old: str, new: str, in_python: bool) -> bool:
        """Judged by the lines that the edit changed, which a scan may have left at hand."""
        text = self._texts.of(old, new)
        dropped = declaring_prefixes(name, text.dropped, in_python)
        return bool(dropped and dropped - declaring_prefixes(name, text.added, in_python))

    @cached_property
    def recent_start(self) -> int:
        """The oldest edit that is searched for what became of a name. Older ones only show that it once existed."""
        if not self._history.complete:
            return self._within(MAX_HISTORY_BYTES, 0)
        horizon = self._first_edit_at(self._log.times[self._log.landings[-1]] - _RECENT_SECONDS)
        horizon -= horizon % self._stride_at(horizon)
        return min(self._within(MAX_HISTORY_BYTES, horizon), self._within(_ALWAYS_RECENT_BYTES, 0))

    @property
    def is_whole(self) -> bool:
        """Whether every earlier version of every source file can be searched."""
        return self._within(MAX_HISTORY_BYTES, 0) == 0 and not (self._searched.absent or self._searched.oversized)

    @property
    def reach(self) -> tuple[int, ...]:
        """All that decides which of the old edits a search meets."""
        return self.recent_start, self._within(MAX_HISTORY_BYTES, 0), int(self.is_whole)

    @cached_property
    def recent_gaps(self) -> tuple[int, int]:
        """How many recent versions the clone lacks, and how many it has."""
        start, searched = self.recent_start, self._searched
        weights = numbers_in(searched.weights)[start - searched.weighed :]
        return sum(edit >= start for edit in searched.absent), len(weights) - weights.count(0)

    @cached_property
    def _searched(self) -> _Searched:
        """Brought up to the revision."""
        if not self._history.complete:
            return _Searched(self._top, weighed=self._top)
        searched, log = self._ledger.load("past", _Searched, _Searched), self._log
        length = next(filter(None, map(log.length_at, searched.anchors)), 0)
        shared = log.start_of(length)
        if shared < searched.top:
            _cut(searched, shared)
        if searched.weighed == shared:  # nothing is known that the new edits would have to join
            searched.weighed, searched.hits = self._top, {}
        elif shared < self._top:
            searched.weights += self._weigh(range(shared, self._top), searched)
        if searched.anchors[:1] != (anchors := self._anchors())[:1]:
            searched.top, searched.anchors = self._top, anchors
            self._ledger.save("past")
        return searched

    @cached_property
    def _index(self) -> Index:
        return Index(self._searched.hits, self._expected, self._ledger)

    def _anchors(self) -> list[str]:
        log = self._log
        count = len(log.commit_ids)
        numbers = (log.landings[count - (1 << power)] for power in range(count.bit_length()))
        return [log.commit_ids[number] for number in dict.fromkeys(numbers)]

    def _first_edit_at(self, time: int) -> int:
        return self._log.start_of(bisect_left(self._latest_times, time))

    @cached_property
    def _latest_times(self) -> list[int]:
        """Clocks are sometimes wrong, and these never run backwards."""
        return list(accumulate(self._log.times, max))

    def _within(self, budget: int, start: int) -> int:
        """The oldest edit, from `start` on, back to which the replaced versions weigh no more than `budget`."""
        searched, totals, start = self._searched, self._totals, max(start, self._floor)
        while (counted := self._top + 1 - len(totals)) > start and totals[-1] <= budget:
            lower = max(start, counted - _EDITS_AT_ONCE)
            if lower < searched.weighed:
                searched.weights[:0] = self._weigh(range(lower, searched.weighed), searched)
                searched.weighed = lower
                self._save()
            weights = _weights_of(range(lower, counted), searched)
            totals += accumulate(reversed(weights), initial=totals.pop())
        if (oldest := self._top + 1 - bisect_right(totals, budget)) > start:
            oldest += -oldest % self._stride_at(oldest)
        return max(start, oldest)

    def _stride_at(self, edit: int) -> int:
        """The far end of a search moves in strides, since no finding can be taken over once it has."""
        return 1 << ((self._top - edit) // _STRIDES).bit_length() >> 1 or 1

    def _weigh(self, numbers: range, searched: _Searched) -> bytes:
        log = self._log
        # A merge on a side branch repeats the main line's edits, and whatever else it drops shows where it lands.
        own = (number for number in numbers if not log.is_side_merge(log.commit_of(number)))
        edits = {number: edit for number in own if _is_searched((edit := log.edit(number)).path)}
        edits = {number: edit for number, edit in edits.items() if len(edit.old) > 1}
        sizes = self._objects.sizes({edit.old: None for edit in edits.values()})
        weights = array("I", bytes(_WEIGHT_BYTES * len(numbers)))
        for number, edit in edits.items():
            role, size = role_of(edit.path), sizes.get(edit.old)
            if size is not None and size <= size_limit(role):
                # A merge repeats the edits that it brings in, whose versions are read only once.
                weights[number - numbers.start] = min(size, 1) if log.merges[log.commit_of(number)] else size
            elif role is Role.SOURCE:
                (searched.absent if size is None else searched.oversized).append(number)
        return weights.tobytes()

    def _edits_with(self, term: bytes, start: int, only_dropping: bool) -> list[int]:
        """Newest first."""
        hits, top = self._index[term], self._top
        if hits.start == hits.end:
            hits.start = hits.end = top
        if (end := hits.end) < top:
            behind = {each: its for each, its in self._index.with_expected(term).items() if its.start < its.end < top}
            self._scan(range(end, top), {each: its for each, its in behind.items() if its.end >= end})
        if (depth := hits.start) > start:
            shallow = {}
            for each, its in self._index.with_expected(term).items():
                if its.start == its.end:
                    its.start = its.end = top
                if start < its.start <= depth:
                    shallow[each] = its
            self._scan(range(start, depth), shallow)
        numbers = sorted({hit >> 1 for hit in numbers_in(hits.packed) if hit & 1 or not only_dropping})
        return numbers[bisect_left(numbers, start) :][::-1]

    def _scan(self, numbers: range, hits: dict[bytes, Hits]) -> None:
        """`numbers` touches or overlaps what is known of each term."""
        by_key, weight = self._by_key(numbers), sum(_weights_of(numbers, self._searched))
        if weight > _LONG_SEARCH_BYTES and len(by_key.keys() - self._texts.held.keys()) * 2 > len(by_key):
            self._before_a_long_search()
        matcher = Matcher(hits)
        for key, text in self._texts.stream(by_key):
            dropped = matcher.terms_in(text.dropped)
            near = matcher.terms_in(text.near) - dropped
            for number in by_key[key]:
                add_hits(hits, dropped, 2 * number + 1)
                add_hits(hits, near, 2 * number)
        for each in hits.values():
            each.start, each.end = min(each.start, numbers.start), max(each.end, numbers.stop)
        self._save()

    def _by_key(self, numbers: range) -> dict[str, list[int]]:
        """The edits that are searched. Those of one file come together."""
        by_path: dict[str, list[str]] = defaultdict(list)
        by_key: dict[str, list[int]] = defaultdict(list)
        for number, weight in zip(reversed(numbers), reversed(_weights_of(numbers, self._searched)), strict=True):
            if weight:
                edit = self._log.edit(number)
                if (key := edit_key(edit.old, edit.new)) not in by_key:
                    by_path[edit.path].append(key)
                by_key[key].append(number)
        return {key: by_key[key] for keys in by_path.values() for key in keys}

    def newest_keys(self) -> Iterator[list[str]]:
        """Of the edits that a search would meet first, some at a time."""
        for end in range(self._top, 0, -_EDITS_AHEAD_AT_ONCE):
            start = self._within(MAX_HISTORY_BYTES, max(end - _EDITS_AHEAD_AT_ONCE, 0))
            if start >= end:
                return
            yield list(self._by_key(range(start, end)))

    def _save(self) -> None:
        if self._history.complete:
            self._ledger.save("past")

    @cached_property
    def _uncommitted_edits(self) -> dict[str, list[FileChange]]:
        changes = [each for each in self._history.uncommitted.values() if len(each.old) > 1 and _is_searched(each.path)]
        sizes = self._files.sizes({change.old for change in changes})
        by_key = defaultdict(list)
        for change in changes:
            if 0 < sizes.get(change.old, 0) <= size_limit(role_of(change.path)):
                by_key[edit_key(change.old, change.new)].append(change)
        return by_key

    @cached_property
    def _uncommitted(self) -> dict[bool, Scan]:
        """By whether only dropped lines count."""

        def read(only_dropping: bool, keys: Collection[str]) -> Iterator[tuple[str, bytes]]:
            return (
                (key, text.dropped if only_dropping else b"%b\n%b" % (text.dropped, text.near))
                for key, text in self._texts.stream(keys)
            )

        entries = {True: "dropped by uncommitted edits", False: "touched by uncommitted edits"}
        return {
            only: Scan(entry, self._uncommitted_edits, partial(read, only), self._expected, self._ledger)
            for only, entry in entries.items()
        }


def _weights_of(numbers: range, searched: _Searched) -> "array[int]":
    start, stop = ((number - searched.weighed) * _WEIGHT_BYTES for number in (numbers.start, numbers.stop))
    return numbers_in(searched.weights[start:stop])


def _cut(searched: _Searched, top: int) -> None:
    """Forget the edits from `top` on."""
    searched.weighed = min(searched.weighed, top)
    del searched.weights[(top - searched.weighed) * _WEIGHT_BYTES :]
    searched.absent = [number for number in searched.absent if number < top]
    searched.oversized = [number for number in searched.oversized if number < top]
    for hits in searched.hits.values():
        if hits.end > top:
            hits.start, hits.end = min(hits.start, top), top
            hits.packed = bytearray(array("I", filter((2 * top).__gt__, numbers_in(hits.packed))))
