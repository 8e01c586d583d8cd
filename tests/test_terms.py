import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.model.terms import TERM_ROWS, find_terms


def terms(text, title="", pairs=True):
    return find_terms([title], [text], pairs=pairs).rows.tolist()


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
        ("well—no…\u00a0yes", "well no yes"),
        ("won\u00adder\u200dful", "wonderful"),
        ('a<br/>b<P>c<a href="x/y">d</a>', "a b c d"),
        ("a&lt;br /&gt;b", "a b"),
        ("it&#39;s caf&eacute; &amp;quot;x", "it's café x"),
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
    assert len(terms(text, pairs=False)) == count


def test_pairs_keep_their_order_and_run_from_the_title_into_the_text():
    assert set(terms("not good")) != set(terms("good not"))
    assert set(terms("not good")) < set(terms("good", title="not"))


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
    assert terms("great café 好", title="Wow") == [
        826617,
        1605385,
        240257,
        1133821,
        1364850,
        1705645,
        738675,
        122416,
    ]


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
