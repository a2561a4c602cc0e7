"""`viewshift list`."""

from tabulate import tabulate

from viewshift.catalogue import CONTROLS, MethodInfo
from viewshift.catalogue.methods import CORE
from viewshift.catalogue.registry import known_methods
from viewshift.selection.names import RULES


def list_everything() -> None:
    """Show the suites, methods, studies and selection rules."""
    from viewshift.benchmarks.planning.studies import STUDIES
    from viewshift.benchmarks.suites import SUITES

    suites = [
        (info.name, len(info.tasks), info.tasks[0], info.seed_draws or "nothing", info.mirrors)
        for info in (suite.info for suite in SUITES.values())
    ]
    print(tabulate(suites, ["suite", "tasks", "such as", "a seed draws", "mirrors"]), end="\n\n")
    print(method_table("simple"), end="\n\n")
    print(f"controls: {', '.join(CONTROLS)}")
    print(f"core: {', '.join(CORE)}")
    print("paper: core, and the methods of the table or figure that the suite mirrors")
    print(f"studies: {', '.join(STUDIES)}")
    print(f"selection rules: {', '.join(RULES)}")


def method_table(style: str) -> str:
    """With the style "github", each name links to the manual, and each test is named."""
    methods = known_methods().values()
    if style == "github":
        header = ["method", "fidelity", "source", "note", "test"]
        rows = [
            [f"[{m.name}]({m.manual})", m.fidelity.value, m.citation, _note(m), _test_file(m)]
            for m in methods
        ]
    else:
        header = ["method", "fidelity", "page in docs/methods", "source", "note"]
        rows = [
            [m.name, m.fidelity.value, m.manual.partition("#")[0], m.citation, _note(m)]
            for m in methods
        ]
    return tabulate(rows, header, tablefmt=style)


def _test_file(method: MethodInfo) -> str:
    return f"`{method.test.partition('::')[0]}`"


def _note(method: MethodInfo) -> str:
    share = method.target_label_share
    labels = f"gets {share:.0%} of the target's labels" if share else ""
    return "; ".join(filter(None, [labels, method.note]))
