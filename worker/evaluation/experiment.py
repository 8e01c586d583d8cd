"""One evaluation of a dump, from its rows to its findings."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from producers.dump.reader import Dump
from producers.events import Review
from worker.evaluation import findings
from worker.evaluation.corpus import Corpus, rated_reviews
from worker.evaluation.cross_validation import CrossValidation, Progress
from worker.evaluation.methods import METHODS, Method, controls_for
from worker.evaluation.results import Evaluation, Point
from worker.evaluation.sentences import SentenceJudge
from worker.evaluation.studies import STUDIED, study
from worker.pages.render import render
from worker.wording import share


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
        reviews, stars, unrated, reposts = rated_reviews(rows, seed)
        shares = judge.positive_shares(reviews) if judge else np.zeros(len(reviews))
        corpus = Corpus.of(reviews, dump.scale, shares)
        self._validation = CrossValidation(corpus, dump.scale.places(stars), seed, progress)
        self._files = [PurePath(file).name for file in dump.files]
        self.evaluation = found = Evaluation(
            reviews=len(reviews),
            reviewers=int(corpus.reviewer.max()),
            products=int(corpus.product.max()),
            rejected=dump.rejected,
            copies=dump.copies + reposts,
            unrated=unrated,
            scale=str(dump.scale),
            seed=seed,
        )
        for kind, count in ("reviewer", found.reviewers), ("product", found.products):
            if not count:
                found.notes.append(f"no review names a {kind}, so none is learned or studied")
        if (blank := float(np.isnan(shares).mean())) > 0.5:
            found.notes.append(
                f"{share(blank)} of the reviews have no subjective sentence, so PSP knows little; "
                "the --sentences may be in another language"
            )

    def compare(self, methods: Mapping[str, Method], notes: Iterable[str]) -> None:
        found, controls = self.evaluation, controls_for(methods)
        self._table = self._validation.run("the table", {**methods, **controls})
        found.methods, found.controls = (
            self._table.of(some).scores() for some in (methods, controls)
        )
        has_ids = bool(found.reviewers or found.products)
        found.findings += findings.of_table(found.methods, found.controls, has_ids=has_ids)
        found.notes += notes

    def study(self) -> None:
        found = self.evaluation
        found.studies = study(self._validation, self._table)
        found.findings += findings.of_studies(found.studies)
        if not found.methods.keys() & STUDIED:
            found.notes.append(f"left out the studies: they need one of {', '.join(STUDIED)}")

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
