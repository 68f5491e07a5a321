"""A worker's slots for analysis. A task that waits for a remote gives its slot up meanwhile."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from store.tasks import Busy

_FETCHES_OF_A_WORKSPACE = 6
_WAIT_SECONDS = 0.05


class Slots:
    def __init__(self, count: int) -> None:
        self.count = count
        self.changed = threading.Condition()
        self.taken: set[Slot] = set()

    @property
    def has_free(self) -> bool:
        """A task that is back from its fetch comes before a new one."""
        with self.changed:
            return sum(slot.fetching is None for slot in self.taken) < self.count

    @property
    def has_unclaimed(self) -> bool:
        """Whether one is free that no fetching task will want back."""
        with self.changed:
            return len(self.taken) < self.count

    def take(self, workspace_id: str) -> "Slot":
        with self.changed:
            self.taken.add(slot := Slot(self, workspace_id))
        return slot

    def busy(self) -> Busy:
        """Each fetch holds a process, so they are bounded too. A workspace that has none can always start one."""
        with self.changed:
            fetches = [(slot.workspace_id, slot.fetching) for slot in self.taken if slot.fetching]
        share = max(_FETCHES_OF_A_WORKSPACE, self.count)
        most = share if len(fetches) < 2 * share else 1
        counts = Counter(workspace_id for workspace_id, _ in fetches)
        return Busy(set(fetches), {workspace_id for workspace_id, count in counts.items() if count >= most})


@dataclass(eq=False)
class Slot:
    """One task's. `fetching` is the URL that it waits for."""

    slots: Slots
    workspace_id: str
    fetching: str | None = None
    is_analysing: bool = True

    def step_aside(self, url: str) -> None:
        with self.slots.changed:
            self.fetching, self.is_analysing = url, False
            self.slots.changed.notify_all()

    def come_back(self, is_interrupted: Callable[[], object]) -> None:
        slots = self.slots
        with slots.changed:
            self.fetching = None
            while sum(slot.is_analysing for slot in slots.taken) >= slots.count and not is_interrupted():
                slots.changed.wait(_WAIT_SECONDS)
            self.is_analysing = True

    def leave(self) -> None:
        with self.slots.changed:
            self.slots.taken.remove(self)
            self.slots.changed.notify_all()
