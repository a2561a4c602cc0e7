from viewshift.benchmarks.api import load_results as load_results
from viewshift.benchmarks.api import run as run
from viewshift.benchmarks.outcome import BenchmarkResults as BenchmarkResults
from viewshift.benchmarks.suites.from_arrays import own_suite as own_suite
from viewshift.predictor.fitting import fit_predictor as fit_predictor
from viewshift.predictor.model import Predictor as Predictor
from viewshift.shift.tables import measure_shift as measure_shift
