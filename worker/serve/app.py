"""The routes of `starcast serve`. None of them writes."""

import logging
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from model_store.errors import NoModel, StoreError
from producers.errors import BadMessage, InputError, TooMuch
from producers.scale import Scale
from worker.monitor import prometheus
from worker.monitor.status import Observer
from worker.pages.render import render
from worker.serve import charts, predict_api
from worker.serve.advisor import Advisor
from worker.serve.queue import Queue
from worker.serve.replies import as_json, problem

log = logging.getLogger(__name__)

_YES_OR_NO = {"true": True, "1": True, "": True, "false": False, "0": False}


class Site:
    def __init__(
        self, model: str, observer: Observer, note: str = "", encoder: str | None = None
    ) -> None:
        """`note` is shown under the model's name."""
        self._model, self._observer, self._note = model, observer, note
        self.advisor, self._queue = Advisor(observer.store, encoder), Queue()

    def app(self) -> Starlette:
        document = predict_api.openapi()
        routes = [
            Route("/predict", self._predict, methods=["POST"]),
            Route("/", self._dashboard),
            Route("/status", lambda _: as_json(self._observer.read().status)),
            Route("/examples", self._examples),
            Route("/metrics", self._metrics),
            Route("/healthz", self._healthz),
            Route("/openapi.json", lambda _: as_json(document)),
            Route("/docs", lambda request: _page("docs.html", api=document, url=request.base_url)),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ]
        failures = HTTPException, InputError, StoreError, ClientDisconnect
        return Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _explain))

    async def _predict(self, request: Request) -> Response:
        if (explains := _YES_OR_NO.get(request.query_params.get("explain", "0").lower())) is None:
            raise BadMessage("`explain` is true or false")
        with self._queue.place():
            reviews, many = predict_api.read(await _body(request), explains)
            predictions = await self._queue.run(lambda: self.advisor.predict(reviews, explains))
        return as_json(predictions if many else predictions[0])

    async def _examples(self, _: Request) -> Response:
        with self._queue.place():
            return as_json(await self._queue.run(self.advisor.examples))

    def _dashboard(self, request: Request) -> Response:
        about = {"model": self._model, "note": self._note, "live": bool(self._observer.heartbeats)}
        try:
            reading = self._observer.read()
        except StoreError as error:
            return _page("dashboard.html", 503, status=None, failure=str(error), **about)
        chosen = request.query_params.get("span", "")
        span = charts.SPANS[chosen if chosen in charts.SPANS else charts.fitting_span(reading)]
        return _page(
            "dashboard.html",
            status=reading.status,
            now_s=reading.now_s,
            recorded=about["live"] or reading.state.started_s is not None,
            stars=Scale.parse(reading.status.scale).stars(),
            spans=charts.SPANS,
            span=span,
            charts=charts.charts(reading, span),
            stars_a_point=charts.STARS_A_POINT,
            **about,
        )

    def _metrics(self, _: Request) -> Response:
        try:
            status = self._observer.read().status
        except StoreError as error:
            log.warning("%s", error)
            status = None
        text = prometheus.of_model(self._model, status, bool(self._observer.heartbeats))
        return Response(text, media_type=prometheus.CONTENT_TYPE)

    def _healthz(self, _: Request) -> Response:
        """Whether the store has a model. Anyone may ask, so it names no address."""
        try:
            self._observer.store.journals()
        except StoreError as error:
            reason = "there is no model" if isinstance(error, NoModel) else "cannot read the model"
            return problem(503, reason)
        return as_json({"status": "ok"})


async def _body(request: Request) -> bytes:
    """Starlette's own limit would answer in plain text, and not name the limit."""
    limit, body = predict_api.MAX_BODY_BYTES, bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise TooMuch(f"one request takes {limit >> 20} MiB; send less")
    return bytes(body)


def _page(template: str, code: int = 200, /, **values: Any) -> Response:
    return HTMLResponse(render(template, **values), code, {"Cache-Control": "no-store"})


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, BadMessage | ClientDisconnect):
        return problem(413 if isinstance(error, TooMuch) else 400, str(error))
    return problem(503, str(error))
