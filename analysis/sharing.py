"""Observe a project's claims on two cores: this process from the first block, and a helper from the last.

The result never depends on where they meet. The helper hands over only what this process would have observed itself,
and gives up at an object that git cannot give, since a gap is charged to the first claim that meets it. A fresh helper
then goes on from the block before. So it does after a long search of history, which it would otherwise repeat.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from analysis.asked import Footprint
from analysis.kept import News
from analysis.observing.claim import Claim, Observation
from analysis.reading.blocks import Mention
from analysis.repository.project import Project, Traces
from analysis.repository.scan import Hits

Observed = Iterable[tuple[Claim, Observation]]
Observe = Callable[[list[Claim], Project], Observed]

_MAX_HELPERS = 20


class _Handover(NamedTuple):
    """One block. Each observation comes with its claim's place, and with the span of its `words` in their stead."""

    place: int
    observations: list[tuple[int, Observation, tuple[int, int] | None]]
    footprint: Footprint
    traces: Traces
    news: News
    hits: dict[bytes, Hits]
    absent: dict[str, str]
    """The objects newly found unreadable. The news may be stored only together with them."""


def observe_all(blocks: Sequence[list[Claim]], observe: Observe, project: Project) -> Generator[Observed, None, None]:
    """For each block in order, what `observe` gives."""
    helper = project.services.helper
    if helper is None:
        yield from (observe(claims, project) for claims in _letting_go(blocks, project))
        return
    handed: dict[int, _Handover] = {}
    damage, end, helpers = len(project.objects.damaged), len(blocks), 0
    try:
        for place, claims in enumerate(_letting_go(blocks, project)):
            for message in map(pickle.loads, helper.collect()):
                if isinstance(message, _Handover):
                    project.objects.unreadable.update(message.absent)
                    project.kept.learn(message.news)
                    project.learn_hits(message.hits)
                    handed[end := message.place] = message
                else:
                    end = message
            if not helper.is_running and end > place + 1 and helpers < _MAX_HELPERS and helper.has_a_core():
                helper.start(_from_the_end(blocks, range(end - 1, place, -1), observe, project))
                helpers += 1
            if place in handed and len(project.objects.damaged) == damage:
                helper.stop()
                project.absorb(handed[place].traces)
                yield _taken_over(handed.pop(place), claims, project)
            else:
                yield observe(claims, project)
    finally:
        helper.stop()


def _letting_go(blocks: Iterable[list[Claim]], project: Project) -> Iterator[list[Claim]]:
    """Once read, a note takes a hundred times its size. Where memory is short, each list is emptied after use."""
    for claims in blocks:
        yield claims
        if project.memory.spare():
            claims[0].mention.block.forget()
            claims.clear()


def _from_the_end(
    blocks: Sequence[list[Claim]], share: range, observe: Observe, project: Project
) -> Generator[bytes, None, None]:
    """Yields a handover for each block, or the place of the one at which it gives up."""

    def gaps_met() -> tuple[int, ...]:
        return len(project.files.blind_spots), len(project.objects.damaged), len(project.unread_branches)

    known, news = gaps_met(), project.kept.news()
    unreadable = project.objects.unreadable
    told = len(unreadable)
    project.new_hits()  # the analyst has those
    with project.objects.apart():
        for place, claims in zip(share, _letting_go(map(blocks.__getitem__, share), project), strict=True):
            places, block = {id(claim): index for index, claim in enumerate(claims)}, claims[0].mention.block
            with project.kept.asked.apart() as footprint:
                observed = list(observe(claims, project))
            if gaps_met() != known or any(seen.words and seen.words.block is not block for _, seen in observed):
                yield pickle.dumps(place)
                return
            observations = [
                (
                    places[id(claim)],
                    replace(seen, words=None),
                    (seen.words.start, seen.words.end) if seen.words else None,
                )
                for claim, seen in observed
            ]
            absent, told = dict(islice(reversed(unreadable.items()), len(unreadable) - told)), len(unreadable)
            learnt = project.traces(), news(), project.new_hits()
            yield pickle.dumps(_Handover(place, observations, footprint, *learnt, absent))


def _taken_over(handover: _Handover, claims: list[Claim], project: Project) -> Observed:
    project.kept.asked.append(handover.footprint)
    for index, seen, span in handover.observations:
        yield claims[index], replace(seen, words=Mention.at(claims[index].mention.block, *span)) if span else seen
