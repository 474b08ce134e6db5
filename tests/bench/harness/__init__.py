"""What the benchmark topics share. A topic is a module in tests/bench with `run(bench)`."""

from .bench import Bench, Sample
from .report import AtLeast, AtMost, geometric_mean, ratio
from .session import Session

__all__ = ["AtLeast", "AtMost", "Bench", "Sample", "Session", "geometric_mean", "ratio"]
