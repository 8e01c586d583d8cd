import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.model.negation import NEGATORS
from worker.model.terms import ENDING_WORDS, TERM_ROWS, Terms, find_terms


def terms(text, title="", phrases=True):
    return find_terms([title], [text], phrases=phrases).rows.tolist()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("GREAT Value", "great value"),
        ("ОТЛИЧНО ΚΑΛΌΣ", "отлично καλός"),
        ("STRASSE", "straße"),
        ("İyi KIRMIZI", "iyi kırmızı"),
        ("Brand™ donʼt", "brand don't"),
        ("cafe\u0301s " * 300, "cafés cafés"),
        ("<!DOCTYPE html><style>p {color: red}</style>a<!-- note -->b", "a b"),
        ("cafe\u0301", "café"),
        ("ＧＯＯＤ！", "good!"),
        ("don’t “buy”", 'don\'t "buy"'),
        ("don´t", "don't"),
        ("well—so…\u00a0yes", "well so yes"),
        ("won\u00adder\u200dful", "wonderful"),
        ('a<br/>b<P>c<a href="x/y">d</a>', "a b c d"),
        ("a&lt;br /&gt;b", "a b"),
        ("it&#39;s caf&eacute; &amp;quot;x", "it's café x"),
        ("a<script>1 > 2</script>b<script>c", "a b c"),
        ("＜good＞", "good"),
        ("pens&notes", "pens notes"),
        ("price<value and size>mine, I <3 it", "price value and size mine i 3 it"),
        ("👍🏽❤️", "👍 ❤"),
        ("love😍it", "love 😍 it"),
        ("质量很好。", "质 量 很 好"),
        ("とてもｲｲ製品iPhone", "と て も イ イ 製 品 iphone"),
        ("ดีมาก", "ดี ม า ก"),
    ],
    ids=lambda text: text[:20],
)
def test_these_have_the_same_terms(written, plain):
    assert terms(written) == terms(plain) != []


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 0), (" .,", 0), ("a a a", 1), ("8/10 * wow!?", 7), ("बहुत अच्छा", 2), ("ดี ดู", 2)],
)
def test_the_number_of_distinct_words(text, count):
    assert len(terms(text, phrases=False)) == count


def test_pairs_keep_their_order_and_run_from_the_title_into_the_text():
    assert set(terms("so good")) != set(terms("good so"))
    assert set(terms("so good")) < set(terms("good", title="so"))


def test_words_of_five_characters_or_more_share_a_stem():
    assert len(set(terms("отличный")) & set(terms("отлично"))) == 1
    assert len(set(terms("great")) & set(terms("greatest"))) == 1
    assert not set(terms("good")) & set(terms("goodness"))
    assert not set(terms("great", phrases=False)) & set(terms("greatest", phrases=False))


@pytest.mark.parametrize(
    ("title", "text", "is_negated"),
    [
        ("", "NOT good", True),
        ("", "isn’t good", True),
        ("", "nicht good", True),
        ("", "не good", True),
        ("", "不good", True),
        ("", "not a b c good", True),
        ("", "not a b c d good", False),
        ("", "not a, good", False),
        ("", "not! good", False),
        ("", "不。good", False),
        ("", "good not", False),
        ("", "knot good", False),
        ("not", "good", False),
    ],
)
def test_a_negation_marks_the_next_four_words_of_its_clause(title, text, is_negated):
    (good,) = terms("good")
    assert (good not in terms(text, title)) == is_negated
    assert good in terms(text, title, phrases=False)


def test_each_negator_is_one_word_as_the_kernel_reads_it():
    (good,) = terms("good")
    for word in " ".join(NEGATORS.values()).split():
        assert good not in terms(f"{word} good"), word


def test_a_term_is_in_the_first_zone_that_has_it():
    found = find_terms(["a"], ["a b c d " + "c " * ENDING_WORDS], phrases=False)
    title, ending, body, _ = map(set, np.split(found.rows, found.zone_ends[0]))
    assert title == set(terms("a"))
    assert ending == set(terms("c", "a", phrases=False)) - title  # with the title's marked word
    assert body == set(terms("b d", phrases=False))


def test_joined_terms_are_those_of_one_batch():
    titles, texts = ["a", "", "b c"], ["d " * 20 + "e", "", "not f"]
    parts = find_terms(titles[:1], texts[:1]), find_terms([], []), find_terms(titles[1:], texts[1:])
    assert all(map(np.array_equal, Terms.joined(parts), find_terms(titles, texts), strict=True))


def test_no_tag_runs_from_one_text_into_the_next():
    found = find_terms(["", ""], ["a <b", "> c"], phrases=False)
    assert found.starts.tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    "title",
    [
        "Five Stars",
        "one star",
        "5 stars!!",
        "4.5 Stars",
        "3-star",
        "5 star review",
        "Rated 5 out of 5",
        "8/10",
        "4.0 out of 5 stars",
        "Four out of Five Stars",
        "Three and a half stars",
        "★★★★☆",
        "5*",
        "Fünf Sterne",
        "Cinq étoiles",
        "Una estrella",
        "星5つ",
        "五星",
    ],
)
def test_a_title_that_only_states_the_star_is_no_term(title):
    assert terms("It works", title) == terms("It works")


@pytest.mark.parametrize("title", ["Five stars for the lid", "Shining Stars", "1984", "Great"])
def test_any_other_title_is_read(title):
    assert set(terms("It works", title)) > set(terms("It works"))
    assert terms("It works", f"4.0 out of 5 stars {title}") == terms("It works", title)


def test_the_hash_is_that_of_stored_models():
    format_1 = {826617, 1605385, 240257, 1133821, 1364850, 1705645, 738675, 122416}
    assert set(terms("great café 好", title="Wow")) == {*format_1, 1939511}  # and a stem
    assert terms("not good") == [2095471, 1213478, 1500995]


@given(st.lists(st.text("abcdeжé", min_size=1, max_size=3), max_size=30))
def test_a_review_has_one_term_for_each_distinct_word_and_pair(words):
    pairs = set(itertools.pairwise(words))
    assert len(terms(" ".join(words))) == len(set(words)) + len(pairs)


@given(st.lists(st.tuples(st.text(), st.text())))
def test_any_text_gives_distinct_rows_whatever_is_beside_it(reviews):
    found = find_terms([title for title, _ in reviews], [text for _, text in reviews])
    for number, (title, text) in enumerate(reviews):
        rows = found.rows[found.starts[number] : found.starts[number + 1]].tolist()
        assert rows == terms(text, title)
        assert len(set(rows)) == len(rows)
        assert all(row < TERM_ROWS for row in rows)


@given(st.lists(st.tuples(st.text("ab c", max_size=30), st.integers(0, 2))))
def test_the_rows_of_some_reviews_are_all_of_theirs_once(texts_and_times):
    found = find_terms([""] * len(texts_and_times), [text for text, _ in texts_and_times])
    chosen = [n for n, (_, times) in enumerate(texts_and_times) for _ in range(times)]
    rows = found.rows_of(np.array(chosen, np.int64)).tolist()
    assert sorted(rows) == sorted({row for n in chosen for row in terms(texts_and_times[n][0])})
