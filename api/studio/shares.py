"""How much of what a note says is true, as numbers to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from stilltrue.artifact import QUIET_VERDICTS, Verdict
from stilltrue.contract import Run

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Share:
    """Claims that could not be decided count neither way."""

    def __init__(self, verdicts: Mapping[Verdict, int]) -> None:
        self.holding = verdicts.get("holds", 0)
        self.stale = sum(count for verdict, count in verdicts.items() if verdict not in QUIET_VERDICTS)
        self.decided = self.holding + self.stale

    @property
    def percent(self) -> int | None:
        """Rounded down, so that 100 means that nothing is stale."""
        return 100 * self.holding // self.decided if self.decided else None


@dataclass(frozen=True)
class Point:
    """`x` and `y` are percentages of the chart, from its top left."""

    x: float
    y: float
    percent: int
    run: Run


def chart_points(newest_first: Sequence[Run]) -> tuple[list[Point], int]:
    """The points, oldest first, and the percentage at the foot of the chart. Its top is always 100."""
    shares = [(run, percent) for run in reversed(newest_first) if (percent := Share(run.verdicts).percent) is not None]
    floor = min([75, *(percent // 25 * 25 for _, percent in shares)])
    steps = len(shares) - 1
    return [
        Point(
            round(100 * place / steps, 2) if steps else 100,
            round(100 * (100 - percent) / (100 - floor), 2),
            percent,
            run,
        )
        for place, (run, percent) in enumerate(shares)
    ], floor
