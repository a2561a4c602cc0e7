"""The versions and the platform that produced a result."""

import json
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata

PROJECT = "viewshift"
NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "torch", "pandas", "skada")


@cache
def environment() -> dict[str, str]:
    found = {PROJECT: metadata.version(PROJECT), "python": platform.python_version()}
    origin = json.loads(metadata.distribution(PROJECT).read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        found["commit"] = origin["vcs_info"]["commit_id"]
    for package in NUMERICAL_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found | {"platform": f"{platform.system()} {platform.machine()}"}
