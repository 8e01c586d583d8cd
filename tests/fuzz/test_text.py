"""The kernel that finds terms checks no bounds. `NUMBA_BOUNDSCHECK=1` makes it do so."""

import re

from hypothesis import given
from hypothesis import strategies as st

from worker.model.terms import TERM_ROWS, find_terms

PIECES = [
    *"<>/=!&;#*★ a5\0\n\u0301\u00ad\ufdfa\U0010ffff好😀İ™",
    *("<br />", "<script>", "</script>", "&amp;", "&#xD800;", "&#1114112;", "five", " stars"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text()


def terms_of(title, text):
    return find_terms([title], [text]).rows.tolist()


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=3))
def test_any_review_has_distinct_terms_whatever_shares_its_batch(reviews):
    rows, starts, _ = find_terms([title for title, _ in reviews], [text for _, text in reviews])
    assert (rows < TERM_ROWS).all()
    for n, review in enumerate(reviews):
        own = rows[starts[n] : starts[n + 1]].tolist()
        assert own == terms_of(*review) == list(dict.fromkeys(own))


@given(st.text(st.characters(codec="ascii", exclude_characters="<&")))
def test_plain_text_has_the_words_that_a_regular_expression_finds(text):
    words = re.findall(r"[a-z0-9]+|[!?/*]", text.lower())
    each = [terms_of("", word)[0] for word in words]
    assert sorted(find_terms([""], [text], phrases=False).rows) == sorted(set(each))
