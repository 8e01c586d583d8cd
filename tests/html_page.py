"""Reads a report as a test needs it."""

import re
from html.parser import HTMLParser

MARKUP = "<img src=x onerror=alert(1)>"


class Page(HTMLParser):
    """The tags and attributes, and the text of each figure by its caption."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes = set(), []
        self.source = path.read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def figure(self, caption):
        (figure,) = re.findall(rf"<figcaption>{caption}<(.*?)</figure>", self.source, re.DOTALL)
        return re.sub(r"<[^>]*>", " ", figure).split()

    def assert_loads_and_runs_nothing(self):
        assert not self.tags & {"script", "img", "iframe"}
        assert [value for name, value in self.attributes if name in ("href", "src")] == ["data:,"]
        assert not re.search(r"\bnan\b|url\(|@import", self.source)
