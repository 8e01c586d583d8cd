"""One evaluation of a dump, from its rows to its findings."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from producers.dump.reader import Dump
from producers.events import Review
from worker.evaluation import findings
from worker.evaluation.corpus import Corpus, rated_reviews
from worker.evaluation.cross_validation import CrossValidation, Progress
from worker.evaluation.methods import METHODS, Method
from worker.evaluation.results import Evaluation, Point
from worker.evaluation.sentences import SentenceJudge
from worker.evaluation.studies import STUDIED, study
from worker.pages.render import render


class Experiment:
    """It holds the dump's `rows` as terms. `evaluation` grows with `compare` and then `study`."""

    def __init__(
        self,
        dump: Dump,
        rows: Iterable[Review],
        judge: SentenceJudge | None,
        seed: int,
        progress: Progress,
    ) -> None:
        reviews, stars = rated_reviews(rows, seed)
        corpus = Corpus.of(reviews, dump.scale, judge.positive_shares(reviews) if judge else None)
        self._validation = CrossValidation(corpus, dump.scale.places(stars), seed, progress)
        self._files = [PurePath(file).name for file in dump.files]
        self.evaluation = Evaluation(
            reviews=len(reviews),
            reviewers=int(corpus.reviewer.max()),
            products=int(corpus.product.max()),
            rejected=dump.rejected,
            copies=dump.copies,
            scale=str(dump.scale),
            seed=seed,
        )

    def compare(self, methods: Mapping[str, Method], notes: Iterable[str]) -> None:
        self._table = self._validation.run("the table", methods)
        self.evaluation.methods = self._table.scores()
        self.evaluation.findings += findings.of_table(self.evaluation.methods)
        self.evaluation.notes += notes

    def study(self) -> None:
        evaluation = self.evaluation
        evaluation.studies = study(self._validation, self._table)
        evaluation.findings += findings.of_studies(evaluation.studies)
        if not evaluation.methods.keys() & STUDIED:
            evaluation.notes.append(f"left out the studies: they need one of {', '.join(STUDIED)}")

    def report(self) -> str:
        """As one HTML file, which has no script and loads nothing."""
        values = {"found": self.evaluation, "files": self._files, "known": METHODS}
        return render("evaluation.html", maes_of=_maes_of, **values)


def _maes_of(points: Sequence[Point]) -> dict[str, list[tuple[int, float]]]:
    """Each method's line in a study's plot."""
    return {
        name: [(at, p.methods[name].mae) for at, p in enumerate(points) if name in p.methods]
        for name in points[-1].methods
    }
