"""What `POST /predict` takes and gives, and its OpenAPI document."""

from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from producers.errors import BadMessage, TooMuch
from producers.events import Id, Review, Signals, decode_json, id_text
from worker.encoder.signals import BATCH_REVIEWS
from worker.explanation import Explained
from worker.predictions import Prediction

MAX_BODY_BYTES = 4 << 20
MAX_REVIEWS, MAX_EXPLAINED = 1000, 20


class Question(msgspec.Struct, gc=False):
    """A review, as on the reviews topic. Other fields are ignored, and so is its star."""

    review_id: Annotated[Id | None, Meta(description="Only given back.")] = None
    reviewer_id: Annotated[Id | None, Meta(description="Without it, anonymous.")] = None
    product_id: Id | None = None
    title: Annotated[str | None, Meta(description="Read up to 1,000 characters.")] = None
    text: Annotated[str | None, Meta(description="Read up to 30,000 characters.")] = None
    signals: Annotated[Signals | None, Meta(description="Named numbers.")] = None


_Body = Question | list[Question]
_BODY = msgspec.json.Decoder(_Body)


def read(body: bytes, explains: bool) -> tuple[list[Review], bool]:
    """The reviews, and whether they came as a list."""
    asked = decode_json(_BODY, body)
    questions = asked if isinstance(asked, list) else [asked]
    if len(questions) > (limit := MAX_EXPLAINED if explains else MAX_REVIEWS):
        raise TooMuch(f"one request takes {limit} reviews{' with explain' * explains}; send fewer")
    if Question() in questions:
        raise BadMessage(
            f"review {questions.index(Question()) + 1} has no `text`, nor any other known field"
        )
    reviews = [
        Review(
            id_text(q.review_id), q.reviewer_id, q.product_id, q.title, q.text, signals=q.signals
        )
        for q in questions
    ]
    return reviews, isinstance(asked, list)


def openapi() -> dict[str, Any]:
    (body, plain, explained), schemas = msgspec.json.schema_components(
        [_Body, Prediction | list[Prediction], Explained | list[Explained]],
        ref_template="#/components/schemas/{name}",
    )
    error = {"type": "object", "properties": {"error": {"type": "string"}}}
    failures = {
        "400": "The body is not a review, or a list of them.",
        "401": "The server has a token, and the request lacks it.",
        "403": "The server has no token, and was called by a name that it does not know.",
        "413": f"The body has over {MAX_BODY_BYTES >> 20} MiB, or over {MAX_REVIEWS:,} reviews "
        f"({MAX_EXPLAINED} with explain, {BATCH_REVIEWS} that need an encoder).",
        "503": "There is no model yet, or its store or its encoder is out of reach.",
    }
    example = {"text": "Sturdy, but far too loud.", "reviewer_id": "r42", "product_id": "p7"}
    operation = {
        "operationId": "predict",
        "summary": "Predict the rating of one review, or of each in a list",
        "description": "It is what the worker would predict now. Nothing is learned or stored.",
        "parameters": [
            {
                "name": "explain",
                "in": "query",
                "description": "Also split each rating into words, signals, product and reviewer.",
                "schema": {"type": "boolean", "default": False},
            }
        ],
        "requestBody": {"required": True, **_content(body, example=example)},
        "responses": {
            "200": {
                "description": "A prediction, or a list of them in the order asked.",
                **_content({"anyOf": [*plain["anyOf"][::-1], *explained["anyOf"][::-1]]}),
            },
            **{code: {"description": why, **_content(error)} for code, why in failures.items()},
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "starcast", "version": version("starcast")},
        "paths": {"/predict": {"post": operation}},
        "security": [{}, {"token": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _content(schema: Any, **more: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema, **more}}}
