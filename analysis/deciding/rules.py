"""All the rules, in order. The first that applies to an alarm decides it.

Words that stand apart from a mention never silence what git proves: they only lower it to a warning.
"""

from analysis.deciding.doubts import DOUBTS
from analysis.deciding.severity import SEVERITY
from analysis.deciding.standing import STANDING
from analysis.deciding.weighing import WEIGHED

RULES = (*STANDING, *DOUBTS, *SEVERITY, *WEIGHED)
