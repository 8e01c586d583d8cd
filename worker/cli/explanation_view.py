"""An explained prediction in a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import click
import msgspec

from worker.cli.output import aligned
from worker.explanation import Explained, Piece
from worker.settings import Settings

_BAR_CHARACTERS, _MAX_BARS, _WORDS_LISTED = 40, 21, 5
_FAINT = 0.15  # of the strongest word's stars


def show_explained(prediction: Explained, settings: Settings, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode(prediction))
        return
    why = prediction.explanation
    pieces = [*why.title, Piece("\n" * bool(why.title), None), *why.text]
    by_word = defaultdict[str, float](float)
    for piece in pieces:
        by_word[_printable(piece.text.lower())] += piece.stars or 0
    ranked = sorted(by_word.items(), key=lambda word: -word[1])
    up = [f"{word} {stars:+.2f}" for word, stars in ranked if stars >= 0.005]
    down = [f"{word} {stars:+.2f}" for word, stars in ranked[::-1] if stars <= -0.005]
    history = (
        f"stars learned: {prediction.reviewer_history:,}"
        if prediction.reviewer_id
        else "none given"
    )
    product = "" if why.product else "  (unknown)" if prediction.product_id else "  (none given)"
    lines = {
        "rating": f"{prediction.predicted_rating:5.2f}  (star {prediction.predicted_star:g})",
        "baseline": f"{why.baseline:5.2f}  (an empty review)",
        "words": f"{why.words:+.2f}",
        **({"signals": f"{why.signals:+.2f}"} if why.signals else {}),
        "product": f"{why.product:+.2f}" + product,
        "reviewer": f"{why.reviewer:+.2f}  ({history})",
        "raised by": ", ".join(up[:_WORDS_LISTED]) or "no word",
        "lowered by": ", ".join(down[:_WORDS_LISTED]) or "no word",
    }
    click.echo("\n".join([*aligned(lines), ""]))
    if settings.learner != "paper":  # which gives one number
        click.echo("\n".join([*_bars(settings.scale.stars(), prediction.probabilities), ""]))
    click.echo(_coloured(pieces))


def _bars(stars: Sequence[float], chances: Sequence[float]) -> Iterator[str]:
    """On a fine scale, one bar takes in several stars."""
    width = -(-len(stars) // _MAX_BARS)
    for first in range(0, len(stars), width):
        some, chance = stars[first : first + width], sum(chances[first : first + width])
        name = f"{some[0]:g}" + f" to {some[-1]:g}" * (len(some) > 1)
        yield f"{name:>10}  {chance:6.1%}  {'#' * round(_BAR_CHARACTERS * chance)}".rstrip()


def _coloured(pieces: Sequence[Piece]) -> str:
    faint = _FAINT * max(0.05, *(abs(piece.stars or 0) for piece in pieces))
    return "".join(
        click.style(_printable(piece.text), fg="green" if piece.stars > 0 else "red")
        if piece.stars and abs(piece.stars) > faint
        else _printable(piece.text)
        for piece in pieces
    )


def _printable(text: str) -> str:
    """A terminal would obey a review's control characters."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)
