"""From the cases' figures to a table in which each data set counts once."""

import pandas as pd

from viewshift.catalogue import CONTROLS

LEGEND = """\
gain: points over the data set's best control, chosen in hindsight
error, width, held: the expected accuracy's distance from the truth, the width of its range, and
  the share of cases in which the range held the truth
auc: how well confidence ranks right answers over wrong ones, less the same for extra trees
told: with suggested labels; its gain is over extra trees given as many random ones"""


def summarise(cases: pd.DataFrame) -> pd.DataFrame:
    """In percent, by condition and data set. `cases` has a row from `measure` for each case."""
    figures = cases[["condition", "data set", "accuracy", *CONTROLS]].assign(
        **_honesty(cases, ""), auc=cases["auc"] - cases["trees auc"]
    )
    if "told accuracy" in cases:
        figures["told gain"] = cases["told accuracy"] - cases["told trees"]
        figures = figures.assign(**_honesty(cases, "told "))
    means = 100 * figures.groupby(["condition", "data set"], sort=False).mean()
    controls, table = means[list(CONTROLS)], means.drop(columns=list(CONTROLS))
    table.insert(0, "best control", controls.idxmax(axis=1))
    table.insert(2, "gain", table["accuracy"] - controls.max(axis=1))
    return table


def render_summary(table: pd.DataFrame) -> str:
    """A block for each condition, which ends with the mean and the worst gain."""
    blocks = []
    for condition, rows in table.groupby("condition", sort=False):
        block = rows.droplevel("condition").dropna(axis=1, how="all")
        worst = f"Worst gain: {block['gain'].min():+.1f}, on {block['gain'].idxmin()}."
        block.loc["mean"] = block.mean(numeric_only=True)
        text = block.rename_axis(None).to_string(float_format="{:.1f}".format, na_rep="")
        blocks.append(f"{condition}\n{text}\n{worst}")
    return "\n\n".join([*blocks, LEGEND])


def _honesty(cases: pd.DataFrame, prefix: str) -> dict[str, "pd.Series[float]"]:
    truth, estimate, low, high = (
        cases[prefix + name] for name in ("accuracy", "estimate", "low", "high")
    )
    return {
        f"{prefix}error": (estimate - truth).abs(),
        f"{prefix}width": high - low,
        f"{prefix}held": truth.between(low, high).astype(float).where(truth.notna()),
    }
