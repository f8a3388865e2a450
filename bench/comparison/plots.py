"""Time-to-quality plots."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from .curves import Curve

STYLES = {"topick": "C3o-", "mallet": "C0s-", "tomotopy": "C2^-", "gensim": "C7d-"}


def plot(path: Path, title: str, metric: str, curves: list[Curve]) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(title=title, xscale="log")
    axes.set(xlabel="seconds, without loading", ylabel=f"held-out {metric}")
    for curve in curves:
        times = [point.seconds for point in curve.points]
        qualities = [point.quality for point in curve.points]
        label = curve.contestant + " (capped)" * curve.capped
        axes.plot(times, qualities, STYLES.get(curve.contestant, "C0s-"), label=label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)
