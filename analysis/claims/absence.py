"""Claims that something was removed, or that there is no such thing."""

from analysis.claims.claim import Claim, Outcome, unchecked
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Style
from analysis.notes.stance import denies_existence
from analysis.repository.history import Departure
from analysis.repository.roles import is_test
from analysis.repository.scan import holds_word


def judge(claim: Claim, presence: Outcome, scope: Scope) -> Outcome:
    """Turns the verdict on a thing's presence into one on its absence."""
    mention = claim.mention
    if presence.verdict in ("gone", "moved", "renamed") and claim.kind in ("path", "symbol", "environment"):
        return Outcome("holds", "It is no longer there, as the note says.")
    if presence.verdict != "holds" or mention.style is not Style.CODE or not denies_existence(mention):
        return unchecked("not_asserted", "The note does not say that it is there.")
    project, written = scope.project, scope.written(mention)
    if claim.kind == "path" and len(presence.paths) == 1 and "*" not in mention.text:
        path = presence.paths[0]
        changes = project.history.changes_of(path)
        arrival = next((change for change in changes if not change.old and change.commit == change.landing), None)
        is_meant = "/" in mention.text.strip("/") or path == mention.text
    elif claim.kind == "symbol" and presence.found and (definition := presence.found[0].definition):
        path, word = presence.found[0].file.path, definition.name.encode()
        changes = [change for change in project.history.changes_of(path) if change.commit == change.landing]
        arrival = next((change for change in changes if not holds_word(word, project.files.content(change.old))), None)
        is_meant = (
            definition.kind in ("class", "function", "method", "constant") and len(word) > 7 and not is_test(path)
        )
    else:
        return unchecked("not_asserted", "The note does not say that it is there.")
    if not is_meant or arrival is None:
        return unchecked("not_asserted", "The note may mean another thing of that name.")
    came_later = arrival.time > written
    departure = Departure(arrival, arrival.landing) if came_later else None
    message = f"The note says that it is not there, but it is in {path}."
    return Outcome("changed", message, path, departure, presence.found, presence.paths, is_minor=not came_later)
