"""A named rule, and an ordered table of them."""

from collections.abc import Callable
from typing import NamedTuple

from analysis.deciding.case import Case

Test = Callable[[Case], bool]


class Rule(NamedTuple):
    """`effect` is the alarm's severity, or else the reason for which the claim is left unchecked."""

    name: str
    effect: str
    because: str
    applies: Test


class Table(list[Rule]):
    def rule(self, effect: str, because: str) -> Callable[[Test], Test]:
        def add(test: Test) -> Test:
            self.append(Rule(test.__name__, effect, because, test))
            return test

        return add
