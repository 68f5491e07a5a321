"""A note often gives only the end of a path. What ends so today need not be what it meant."""

from itertools import islice

from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.files import follow_path
from analysis.observing.resolving.locate import is_pattern, join, left_at
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.repository.roles import is_peripheral

_FEW = 4


def only_a_namesake(place: Place, scope: Scope) -> Observation | None:
    if is_pattern(place.written) or _is_settled(place, scope):
        return None
    today = place.located.today
    if place.within and place.is_folder and len(today) > 1:
        return unchecked("other_owner", f"It is not right below {place.within}, but several lie further down.")
    if lost := _lost_since(place, scope):
        return unchecked("other_owner", f"{lost} left after this was written. {today[0]} may be another.")
    return None


def _is_settled(place: Place, scope: Scope) -> bool:
    """Whether it is whole, from the root or from a folder that the note gives."""
    beside = (path for each in scope.places.get(place.mention.block, ())[:_FEW] for path in each.located.today[:1])
    bases = ("", *scope.note_folder, place.within or "", *beside)
    return any(join(base, place.written.strip("/")) in place.located.today for base in bases)


def _lost_since(place: Place, scope: Scope) -> str | None:
    """Another path that it fitted when it was written, and that did not become today's."""
    project = scope.project
    ever = project.history.paths.ending_in(place.written.strip("/"))
    formers = (path for path in ever if path.startswith(scope.package) and path not in project.tree)
    for former in islice((path for path in formers if not is_peripheral(path)), _FEW):
        fate = follow_path(project, former) if left_at(project, former) > scope.written(place.mention) else None
        if fate and not any(each.rstrip("/") in place.located.today for each in fate.places):
            return former
    return None
