"""Time to a peer's held-out quality: LDA, ALS and MF."""

from bisect import insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from ..cell import Cell
from ..curves import Curve, Metric, Point
from ..data import Split
from ..peers.work import Job
from ..rows import Row
from ..scoring import Perplexity, recall, rmse

PERPLEXITY = Metric("perplexity", sign=-1, slack=0.005)
RECALL = Metric("recall@100", sign=1, slack=0.01)
RMSE = Metric("RMSE", sign=-1, slack=0.001)

WHOLE_COMMAND_TARGET = 2
MOST_GENSIM_TOPICS = 100  # beyond, its first pass alone overruns any cap

# On the CPU, threads do not change a model, so each is scored once.
known_qualities: dict[str, float] = {}


@dataclass
class Race:
    cell: Cell
    model: str
    data: Split
    flags: list[object]
    metric: Metric
    score: Callable[[], float]  # of the model that topick trained last
    most_sweeps: int
    ours: Curve = field(init=False)

    def __post_init__(self) -> None:
        reading = self.cell.topick.reading(self.data.file(), self.data.kind == "docs")
        self.ours = Curve("topick", reading.seconds)
        self.cell.metric = self.metric.name
        self.cell.curves.append(self.ours)

    def point(self, sweeps: int) -> Point:
        """topick's schedules depend on the length of a run, so each point is a run of its own."""
        for point in self.ours.points:
            if point.sweeps == sweeps:
                return point
        flags = [*self.data.flags(), *self.flags, "--factors", self.cell.case.rank]
        flags += ["--iterations", sweeps]
        cost = self.cell.topick.train(self.model, *flags)
        key = f"{self.model} {flags}"
        if key not in known_qualities or self.cell.on_card:
            known_qualities[key] = self.score()
        # Reading was timed in another process, so noise could make the difference negative.
        seconds = max(cost.seconds - self.ours.load_seconds, cost.seconds / 10)
        point = Point(sweeps, seconds, known_qualities[key], cost.peak_mib)
        insort(self.ours.points, point)
        return point

    def seconds_to(self, goal: float) -> float | None:
        """Adds runs until the goal lies between one and another of half its sweeps or more."""
        while True:
            points = self.ours.points
            enough = [p.sweeps for p in points if self.metric.reaches(p.quality, goal)]
            if enough:
                sweeps = enough[0] // 2
                settled = sweeps == 0 or any(sweeps <= p.sweeps < enough[0] for p in points)
            else:
                # Quality can peak early and then fall, so shorter runs are tried first.
                sweeps = points[0].sweeps // 2 or 2 * points[-1].sweeps
                settled = sweeps > self.most_sweeps
            if settled:
                return self.ours.seconds_to(goal, self.metric)
            self.point(sweeps)

    def follow(self, peer: str, job: Job) -> Curve:
        curve = self.cell.peers.curve(peer, job)
        self.cell.curves.append(curve)
        return curve

    def compare(
        self, peer: str, job: Job, target: float, rate_target: float | None = None
    ) -> Iterator[Row]:
        theirs = self.follow(peer, job)
        last = theirs.points[-1]
        same = self.point(last.sweeps)
        sweeps = f"{last.sweeps} sweeps" + " (capped)" * theirs.capped
        row = partial(Row, peer=peer)

        bags = self.data.kind == "docs"
        millions = (
            1e-6 * last.sweeps * float(self.data.train.sum() if bags else self.data.train.nnz)
        )
        rates = millions / same.seconds, millions / last.seconds
        unit = f"M {'tokens' if bags else self.data.kind}/s"
        note = f"{sweeps}; {self.metric.name} {same.quality:.5g} against {last.quality:.5g}"
        yield row("rate", unit, *rates, target=rate_target, more_is_better=True, note=note)

        goal = self.metric.goal(theirs)
        our_time, their_time = self.seconds_to(goal), theirs.seconds_to(goal, self.metric)
        note = f"{self.metric.name} {goal:.5g}, near the best of {sweeps}"
        if our_time is None:
            note += "; topick did not reach it"
        yield row("time to quality", "s", our_time, their_time, target=target, note=note)
        if our_time and their_time:
            our_time += self.ours.load_seconds
            their_time += theirs.load_seconds
            yield row("with loading", "s", our_time, their_time, target=WHOLE_COMMAND_TARGET)
        yield row("peak memory", "MiB", same.peak_mib, last.peak_mib, target=1)


def job_for(cell: Cell, data: Split, stops: tuple[int, ...], options: dict[str, float]) -> Job:
    return Job(data.folder, data.kind, cell.case.rank, cell.case.threads, stops, options)


def lda(cell: Cell) -> Iterator[Row]:
    data = cell.store.split(cell.case.source, "docs")
    perplexity = Perplexity(data.test, cell.case.rank)

    def score() -> float:
        return perplexity(*cell.topick.topics(perplexity.words))

    # All start from topick's default priors.
    priors = {"alpha-sum": min(round(data.train.sum() / data.train.shape[0]), 50), "beta": 0.01}
    race = Race(cell, "lda", data, [], PERPLEXITY, score, most_sweeps=800)
    job = job_for(cell, data, (25, 50, 100, 140, 200), priors)
    for peer in "mallet", "tomotopy":
        yield from cell.against(peer, partial(race.compare, job=job, target=2, rate_target=2))

    def further_curve(peer: str) -> Iterator[Row]:
        last = race.follow(peer, replace(job, stops=(1, 2, 4, 8, 16))).points[-1]
        note = f"{last.sweeps} passes, {last.seconds:.3g} s"
        yield Row("perplexity", theirs=last.quality, peer=peer, note=note)

    if cell.case.threads == 1 and cell.case.rank <= MOST_GENSIM_TOPICS:
        yield from cell.against("gensim", further_curve)


def implicit_job(cell: Cell, data: Split, stops: tuple[int, ...]) -> Job:
    """implicit gets the confidence and the penalty that topick chooses for these likes."""
    cell.topick.train("als", *data.flags(), "--factors", cell.case.rank, "--iterations", 1)
    return job_for(cell, data, stops, cell.topick.options())


def als(cell: Cell) -> Iterator[Row]:
    data = cell.store.split(cell.case.source, "likes")

    def score() -> float:
        return recall(*cell.topick.vectors(), data.train, data.test)

    race = Race(cell, "als", data, [], RECALL, score, most_sweeps=60)
    job = implicit_job(cell, data, (1, 2, 3, 4, 6, 9, 15))
    yield from cell.against("implicit", partial(race.compare, job=job, target=2))


def mf(cell: Cell) -> Iterator[Row]:
    data = cell.store.split(cell.case.source, "ratings")

    def score() -> float:
        return rmse(*cell.topick.vectors(), data.train, data.test)

    # Both get options that were found beforehand.
    cell.topick.train("mf", *data.flags(), "--factors", cell.case.rank)
    flags = ["--lambda", cell.topick.options()["lambda"]]
    race = Race(cell, "mf", data, flags, RMSE, score, most_sweeps=160)
    job = replace(job_for(cell, data, (16, 24), {}), threads=1)  # Surprise has no threads
    yield from cell.against("surprise", partial(race.compare, job=job, target=10))
