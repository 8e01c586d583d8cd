import shlex

import pytest

from producers.dump.columns import choose, parse_overrides
from producers.dump.names import FIELDS
from producers.errors import InputError
from tests.dumps.reading import read


def taken(header):
    """The column of each field, in the order of FIELDS."""
    chosen = choose(header.split(","), {}, lambda name: [name])
    return ",".join(chosen.get(field, "") for field in FIELDS)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("REVIEW-ID,User Id,productID,Head Line,BODY,Stars,createdAt", None),
        (
            "reviewerName,reviewerID,asin,helpful,reviewText,overall,summary,reviewTime,unixReviewTime",
            ",reviewerID,asin,summary,reviewText,overall,unixReviewTime",
        ),
        (
            "Id,ProductId,UserId,ProfileName,HelpfulnessNumerator,Score,Time,Summary,Text",
            "Id,UserId,ProductId,Summary,Text,Score,Time",
        ),
        (
            "customer_id,product_id,product_parent,product_title,star_rating,total_votes,review_body",
            ",customer_id,product_id,,review_body,star_rating,",
        ),
        (
            "brewery_id,beer_name,beer_beerid,review_aroma,review_overall,review_profilename,review_time",
            ",review_profilename,beer_beerid,,,review_overall,review_time",
        ),
        (
            "Title,Price,User_id,profileName,review/score,review/summary,review/text",
            ",User_id,,review/summary,review/text,review/score,",
        ),
        (
            "reviewId,userName,content,score,thumbsUpCount,reviewCreatedVersion,at,replyContent,appId",
            "reviewId,userName,appId,,content,score,at",
        ),
        (
            "food_rating,overall_experience,rating_count,text_length,full_text,updated_at,created_at",
            ",,,,full_text,overall_experience,created_at",
        ),
        (
            "average_rating,predicted_rating,rating_text,owner_reply_text,scraped_time,product_title",
            ",,product_title,,,,",
        ),
        (
            "ratings.value,ratings.overall,author.username,author.id,text",
            ",author.id,,,text,ratings.overall,",
        ),
    ],
)
def test_the_usual_names_are_recognised(header, expected):
    assert taken(header) == (expected or header)


@pytest.mark.parametrize("tied", ["User ID,Customer ID", "taste rating,smell rating", "Body,Body"])
def test_a_true_tie_stops_with_a_flag_that_works_when_pasted(save, tied):
    path = save(f"title,{tied}\nFine,1.5,2.5\n")
    with pytest.raises(InputError, match="several columns") as raised:
        read(path)
    _, option = shlex.split(str(raised.value).split(" or ")[-1])
    (field,) = overrides = parse_overrides([option])
    assert read(path, columns=overrides).column(field) in (["2.5"], [2.5])


def test_cells_may_overrule_a_name(save):
    path = save("user_id,author,feedback,verified_reviews,overall,stars\n,ann,1,Fine,,4\n")
    (review,) = read(path).reviews
    assert (review.reviewer_id, review.text, review.rating) == ("ann", "Fine", 4)


def test_columns_that_say_the_same_are_no_tie(save):
    assert read(save("text,stars,score\nFine,4,4\n")).column("rating") == [4]


def test_overrides_name_a_column_in_any_spelling_or_none(save):
    path = save("Text,My Notes,User,Rating\nwrong,right,ann,4\n")
    (review,) = read(path, columns={"text": "my_notes", "reviewer_id": ""}).reviews
    assert (review.text, review.reviewer_id) == ("right", None)
    with pytest.raises(InputError, match="names none of its columns: 'Text', 'My Notes'"):
        read(path, columns={"text": "body"})


def test_what_was_taken_is_said_and_loudly_so_is_what_was_not_found(save, caplog):
    read(save("Comment,Stars,Who\nFine,4,ann\n"))
    assert "text         'Comment'" in caplog.text
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert len(warnings) == 2
    assert "NO REVIEWER" in warnings[0]
    assert "one of 'Who', add --column reviewer_id=NAME" in warnings[0]
    assert "NO PRODUCT" in warnings[1]
