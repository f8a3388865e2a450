"""Whole commands, each as a new process."""

from collections.abc import Iterator
from dataclasses import replace

from ..cell import Cell
from ..rows import Row
from ..sources import Kind

MODELS: dict[Kind, tuple[str, list[object], int]] = {
    "docs": ("lda", [], 100),
    "likes": ("als", [], 15),
    "ratings": ("mf", ["--lambda", 0.7], 20),
}
AUTO_TARGET = 0.9  # the same device, within noise


def commands(cell: Cell) -> Iterator[Row]:
    for kind in cell.case.source.kinds:
        yield from commands_for(cell, kind)


def commands_for(cell: Cell, kind: Kind) -> Iterator[Row]:
    topick, (model, options, sweeps) = cell.topick, MODELS[kind]
    data = cell.store.split(cell.case.source, kind)
    train = ["train", model, *data.flags(), *options, "--factors", cell.case.rank]
    train += ["-o", topick.model, "--iterations"]
    queries: dict[Kind, list[object]] = {
        "docs": ["infer", topick.model, *data.flags("test")],
        "likes": ["recommend", topick.model, "--all-users"],
        "ratings": ["predict", topick.model, "--pairs", data.file("test")],
    }
    calls = {
        "train, 1 sweep: reading, set-up and saving": [*train, 1],
        f"train, {sweeps} sweeps": [*train, sweeps],
        str(queries[kind][0]): queries[kind],
        "evaluate": ["evaluate", topick.model, *data.flags("test")],
        "export": ["export", topick.model, "--to", "npy", "-o", topick.scratch / "export"],
    }
    yield Row(f"{model}: reading", "s", topick.reading(data.file(), kind == "docs").seconds)
    for name, words in calls.items():
        cost = topick.command(*words)
        yield Row(f"{model}: {name}", "s", cost.seconds, note=f"{cost.peak_mib:.0f} MiB")

    if cell.on_card:
        seconds = {
            device: replace(topick, device=device).command(*train, sweeps).seconds
            for device in ("auto", "cpu", topick.device)
        }
        auto, best = seconds.pop("auto"), min(seconds, key=lambda device: seconds[device])
        yield Row(f"{model}: train --device auto", "s", auto, seconds[best], best, AUTO_TARGET)
