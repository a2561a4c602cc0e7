"""The registry's estimators, with their step counts lowered so that many fits are quick."""

from viewshift.benchmarks.registry import BUILT_IN, build_estimator

NAMES = [name for name, method in BUILT_IN.items() if method.location]

FEWER_STEPS = {}


def quick_estimator(name):
    return build_estimator(BUILT_IN[name]).set_params(**FEWER_STEPS.get(name, {}))
