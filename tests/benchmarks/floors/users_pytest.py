import subprocess
import sys
from importlib.metadata import entry_points


def guard(folder, env=None):
    """Run pytest there as a user would, with no option but the floors file."""
    # A checkout that is not installed has no entry point.
    installed = entry_points(group="pytest11", name="viewshift")
    load = [] if installed else ["-p", "viewshift.benchmarks.floors.plugin"]
    command = [sys.executable, "-P", "-m", "pytest", *load, "--viewshift-floors", "floors.csv"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
