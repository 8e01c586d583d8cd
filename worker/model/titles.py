"""Titles that only state the star. These rules are part of the stored format."""

import re

from worker.model.text import clean

_COUNT = (
    r"\d{1,2}(?:[.,]\d)?|100|zero|one|two|three|four|five|six|seven|eight|nine|ten"
    "|eine?n?|zwei|drei|vier|fünf|un[aeo]?|deux|trois|quatre|cinq|dos|tres|cuatro|cinco"
    "|due|tre|quattro|cinque|[一二三四五]"
)
_STARS = "stars?|sterne?|étoiles?|estrellas?|stell[ae]"
_STAR_TITLE = re.compile(
    rf"""
    [\s(.!]*+ (?: (?:rated|rating:?)\ )?
    (?: (?:{_COUNT}) (?:\ and\ a\ half)? [\s-]*+ (?: (?:{_STARS}) \s*+ )?     # four stars
        (?: (?:/|out\ of|of) \s*+ (?:{_COUNT}) \s*+ (?:{_STARS})? )?          # out of five
      | (?:{_COUNT}) \s*+ (?:[*★⭐]|つ?星) | 星(?:{_COUNT})つ
      | [*★☆⭐] [*★☆⭐\ufe0f\s]*+
    )
    (?:\ ?review|\ ?rating)? [\s).!]*+
    """,
    re.VERBOSE,
)
_SCRAPED_STAR = re.compile(r"\d\.\d out of 5 stars")  # Amazon's pages put it before each title.


def clean_title(title: str) -> str:
    """A title that only states the star, as Amazon writes in place of none, would give it away.

    >>> [clean_title(title) for title in ("Five Stars", "4/5", "★★☆", "Five stars for the lid")]
    ['', '', '', 'Five stars for the lid']
    """
    if not title:
        return title
    title = clean(_unscraped(title))
    return "" if _STAR_TITLE.fullmatch(title.lower()) else title


def title_as_written(title: str) -> str:
    """With no star either, but otherwise as it is."""
    return _unscraped(title) if clean_title(title) else ""


def _unscraped(title: str) -> str:
    return title[stated.end() :] if (stated := _SCRAPED_STAR.match(title)) else title
