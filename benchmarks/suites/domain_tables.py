"""What each domain holds, counted from the data's own index."""

from collections import Counter
from typing import Any

from viewshift.datasets.fetch import packaged_table


def domain_tables() -> dict[str, list[dict[str, Any]]]:
    """By suite, one row per domain. Corel's mirrors Table 1 of the MVT-DAE paper."""
    index = packaged_table("corel_index.csv")
    domains = sorted({row["domain"] for row in index})
    return {"corel": [_describe([row for row in index if row["domain"] == d]) for d in domains]}


def _describe(rows: list[dict[str, str]]) -> dict[str, Any]:
    def distinct(column: str) -> str:
        return ", ".join(dict.fromkeys(row[column].replace("_", " ") for row in rows))

    return {
        "domain": rows[0]["domain"],
        "subcategories": distinct("subcategory"),
        "the paper's subcategories": distinct("paper_subcategory"),
        **Counter(row["class"] for row in rows),
        "observations": len(rows),
    }
