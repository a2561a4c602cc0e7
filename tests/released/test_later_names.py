"""Names that came after version 0.1.0, which `interface.txt` does not pin, and have moved since."""

from pkgutil import resolve_name

import pytest

PRESENT = {
    "algorithms.auto.survey:align": "algorithms.auto.alignment:align",
    "algorithms.auto.survey:leading_axes": "numerics.sketched_axes:sketched_axes",
    "datasets.user.table:listed": "wording:first_few",
    "numerics.linear_models:fit_linear_by_log_loss": "numerics.cost_search:fit_linear_by_log_loss",
    "reports.claims.rules:measured_text": "reports.claims.judgement:measured_text",
}


@pytest.mark.parametrize(("earlier", "present"), PRESENT.items())
def test_the_earlier_path_leads_to_the_same_object(earlier, present):
    assert resolve_name(f"viewshift.{earlier}") is resolve_name(f"viewshift.{present}")
