"""The selection rules by name. This module is light, so that the command line can list them."""

from viewshift.errors import InputError, nearest_match

RULES = ("circular", "transfer-cv", "importance", "source-cv", "oracle")
DEFAULT_RULE = "circular"
DEFAULT_TRIALS, MAX_TRIALS = 10, 10_000
ORACLE = "oracle"
"""The one rule that sees the target's labels."""


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"There is no selection rule {rule!r}. {nearest_match(str(rule), RULES)}")
