"""The dashboard in real Chromium."""

import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from model_store.memory import MemoryStore
from producers.events import Review
from producers.synthetic import eventful_reviews, synthetic_reviews
from tests.driving import new_engine
from tests.monitoring.watching import LEARNER, PRAISE, served, watch

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> <b onclick=x </div>'
QUIET = [
    f"--disable-{what}"
    for what in ("gpu", "quic", "background-networking", "component-update", "sync")
]


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """It fails the test if a script throws or is refused, or a request leaves the server."""
    wrong = []
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page = context.new_page()
        page.on("pageerror", wrong.append)
        page.on("console", lambda said: "Content Security" in said.text and wrong.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or wrong.append(sent.url))
        yield page
        assert (wrong, page.evaluate("window.ran")) == ([], None)


def test_it_shows_every_panel_keeps_markup_as_text_and_fits_a_phone(page):
    engine, reviews, now_s = new_engine(), eventful_reviews(12_000), time.time()
    for ago_s in range(48, 0, -2):
        watch(engine, [next(reviews) for _ in range(500)], now_s=now_s - ago_s)
    watch(engine, [Review(MARKUP, MARKUP, MARKUP * 9, "Superb", MARKUP + PRAISE, rating=1)])
    with served(engine.store, {MARKUP: LEARNER["host:1"]}) as client:
        page.goto(f"{client.base_url}/?span=5m")
        expect(page.locator(".pill")).to_contain_text("Learning")
        expect(page.locator(".cards b").first).to_have_text(f"{engine.summary().rolling_rmse:.3f}")
        expect(page.locator("[aria-label='Error over time'] polyline")).to_have_count(3)
        expect(page.locator("[aria-label='Error over time'] .mark text")).to_have_text("drift")
        expect(page.locator("[aria-label='Gain by reviewer history'] rect")).to_have_count(5)
        expect(page.locator(".excerpt").first).to_contain_text(MARKUP)

        page.get_by_label("Reviewer", exact=True).fill(MARKUP)
        page.locator("textarea").fill(f"superb but dreadful {MARKUP}")
        expect(page.locator(".reading")).to_contain_text("<b onclick=x")
        expect(page.locator("mark.good").first).to_have_text("superb")
        expect(page.locator("mark.bad", has_text="dreadful")).to_have_count(1)
        expect(page.locator(".parts")).to_contain_text("reviewer (1 learned)")
        expect(page.locator(".chances i")).to_have_count(5)
        page.get_by_text("A harsh reviewer").click()
        expect(page.locator(".parts b").last).to_have_class("bad")

        page.locator("#span-1d").click()
        expect(page.locator("#span-1d")).to_have_attribute("aria-current", "true")
        assert page.locator("main img, main b[onclick], [data-live] script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        colour = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(colour)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(colour) != light


def test_it_follows_a_model_from_before_its_start_to_the_death_of_worker_and_server(page):
    store, heartbeats = MemoryStore(), dict(LEARNER)
    with ExitStack() as server:
        page.goto(str(server.enter_context(served(store, heartbeats)).base_url))
        expect(page.locator("#health .banner")).to_contain_text("no model")
        page.locator("textarea").fill("still here")

        engine = new_engine(store=store)
        expect(page.locator(".cards b").first).to_have_text("no data")
        expect(page.locator(".chances i")).to_have_count(5)

        watch(engine, synthetic_reviews(300))
        heartbeats["host:1"] = LEARNER["host:1"]._replace(age_s=120)
        expect(page.locator("#health .banner")).to_contain_text("last heartbeat was 2.0 min ago")
        expect(page.locator("header")).to_contain_text("300 stars learned")
        expect(page.locator("tr.bad")).to_contain_text("dead")
        expect(page.locator("textarea")).to_have_value("still here")
    expect(page.locator("#offline")).to_contain_text("The server does not answer")
    expect(page.locator(".pill")).to_be_hidden()
