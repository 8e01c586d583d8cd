import functools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from producers.events import Review
from producers.synthetic import synthetic_reviews
from tests.driving import LEARNERS, feed, new_engine
from worker.explanation import explain
from worker.model.terms import find_terms, terms_by_word
from worker.model.text import clean, word_spans
from worker.model.titles import clean_title

PARTS = [
    "superb",
    "not good",
    "dreadful",
    " ",
    "!",
    "<b>",
    "&amp;",
    "é\u0301",
    "\xad",
    "好",
    "👍🏽",
]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=4), max_size=12).map("".join)


@functools.cache
def trained(learner):
    engine = new_engine(learner)
    feed(engine, synthetic_reviews(3000))
    return engine


@given(texts, texts)
def test_the_words_shown_are_the_words_that_the_model_reads(title, text):
    read = clean_title(title), clean(text)
    _, words, stems, title_words, pairs = terms_by_word(*read)
    assert {*words, *stems, *title_words, *pairs} == set(find_terms([title], [text]).rows)
    shown = [each[start:end] for each in read for start, end in word_spans(each)]
    plain = terms_by_word(*read, phrases=False).words  # with none negated
    assert [terms_by_word("", word).words.tolist() for word in shown] == [[row] for row in plain]


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=40)
@given(texts, texts, st.sampled_from([None, "reviewer-0"]), st.sampled_from([None, "product-1"]))
@example("", "", None, None)
def test_the_parts_add_up_to_the_prediction(learner, title, text, reviewer, product):
    review = Review("", reviewer, product, title, text)
    found = explain(trained(learner), review)
    why, (plain,) = found.explanation, trained(learner).predict([review])
    assert found.probabilities == plain.probabilities
    parts = why.baseline, why.words, why.product, why.reviewer
    assert sum(parts) == pytest.approx(plain.predicted_rating)
    stars = sum(piece.stars or 0 for piece in why.title + why.text)
    assert stars == pytest.approx(why.words, abs=1e-5)
    assert "".join(piece.text for piece in why.text) == clean(text)
    assert (reviewer or why.reviewer == 0) and (product or why.product == 0)  # noqa: PT018


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_part_has_the_sign_that_it_should(learner):
    text = "Superb case, dreadful sound, zzyzx"
    harsh, generous = (
        explain(trained(learner), Review("", who, text=text)).explanation
        for who in ("reviewer-0", "reviewer-399")
    )
    stars = {piece.text: piece.stars for piece in harsh.text}
    assert stars["Superb"] > 0.1 > abs(stars["zzyzx"]) > -0.1 > stars["dreadful"]
    assert harsh.reviewer < 0 < generous.reviewer
