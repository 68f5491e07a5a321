"""A first guess at an item's category, which the user may change."""

import re

from stilltrue.memory import Category

# The first that matches wins. Cues are in English and Portuguese, the languages of Studio.
_CUES: dict[Category, str] = {
    "reference": r"https?://|\b(?:dashboard|wiki|runbook|documented (?:at|in)|tracked in|see also|documentação)\b",
    "feedback": (
        r"^\W*(?:always|never|do not|don['’]t|stop|avoid|prefer|please|sempre|nunca|não|evite)\b"
        r"|\b(?:asked (?:me )?(?:not )?to|told me|corrected|next time|from now on|how to apply|da próxima vez)\b"
    ),
    "user": (
        r"^\W*(?:i|my|eu|meu|minha|sou|prefers|prefiro|prefere)[\s'’]"
        r"|\b(?:user|usuário|usuária)(?:['’]s)? (?:is an?|prefers|likes|dislikes|works|speaks|name|role|prefere|é)\b"
    ),
}


def suggest_category(text: str) -> Category:
    lowered = text.lower()
    return next((category for category, cue in _CUES.items() if re.search(cue, lowered)), "project")
