import bz2
import gzip
import io
import lzma
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from xopen import xopen

from producers.errors import InputError
from producers.events import encode
from producers.synthetic import synthetic_reviews
from tests.driving import starcast_json
from tests.dumps.reading import FORMATS, read

REVIEWS = list(synthetic_reviews(300))
LINES = b"".join(encode(review) + b"\n" for review in REVIEWS)


def zipped(content, name="reviews.jsonl"):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "About these reviews")
        archive.writestr(f"__MACOSX/._{name}", b"\0")
        archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo("data/reviews.jsonl")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def zstd(content):
    with xopen(file := io.BytesIO(), "wb", format="zst", threads=0) as stream:
        stream.write(content)
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstd, zipped, tarred]


@pytest.mark.parametrize("pack", PACKERS)
def test_an_archive_is_read_whole_and_a_truncated_one_is_an_error(save, pack):
    packed = pack(LINES)
    assert read(save(packed)).reviews == REVIEWS
    for end in (len(packed) // 2, len(packed) - 3):
        with pytest.raises(InputError, match="truncated"):
            read(save(packed[:end]), by_time=False)


@pytest.mark.parametrize("name", ["amazon-2023.parquet", "shop-export.xlsx"])
def test_what_needs_seeking_also_comes_compressed_or_through_a_pipe(save, name):
    content = (FORMATS / name).read_bytes()
    expected = read(FORMATS / name).reviews
    assert read(save(zipped(gzip.compress(content), f"{name}.gz"))).reviews == expected
    with pytest.raises(InputError, match="cannot read"):
        read(save(content[:-30]))
    piped = starcast_json("replay", "-", input=content.decode("latin-1"), encoding="latin-1")
    assert piped["rated"] == 6


def test_archives_nested_too_deep_are_refused(save):
    content = zipped(LINES)
    for _ in range(3):
        content = zipped(content, "inner.zip")
    with pytest.raises(InputError, match="nested archives"):
        read(save(content))


def test_a_folder_gives_its_dumps_and_their_names_may_be_the_products(save, tmp_path, caplog):
    save("text,stars\nTense,5\n", "films/Dr. No.csv")
    save(gzip.compress(b'{"text": "Long", "rating": 3}'), "films/more/Heat.JSONL.gz")
    for other in ("README.txt", "cover.png", ".hidden.csv"):
        save("not reviews", f"films/{other}")
    found = read(tmp_path / "films", columns={"product_id": "@file"})
    assert found.column("product_id") == ["Dr. No", "Heat"]
    assert "README.txt, cover.png" in caplog.text


def test_in_a_folder_a_catalogue_is_not_taken_for_reviews(save, tmp_path, caplog):
    business = save('{"business_id": "B77", "name": "Lamps", "stars": 3.5}', "yelp/business.json")
    save((FORMATS / "yelp.json").read_bytes(), "yelp/review.json")
    assert len(read(tmp_path / "yelp").reviews) == 6
    assert "business.json: left out" in caplog.text
    assert read(business).column("rating") == [3.5]


def test_a_tar_that_is_cut_between_two_files_is_an_error(save):
    plain = gzip.decompress(tarred(LINES))
    with pytest.raises(InputError, match="truncated"):
        read(save(plain[: 512 * (2 + len(LINES) // 512)]))


@pytest.mark.parametrize("url", ["ftp://me:secret@127.0.0.1/x", "http://me:secret/@[bad/x"])
def test_a_url_that_cannot_be_read_shows_no_password(url, caplog):
    with pytest.raises(InputError, match="cannot read") as raised:
        read(url)
    assert "secret" not in str(raised.value) + caplog.text


def test_a_missing_file_is_named_before_any_is_read(save, caplog):
    with pytest.raises(InputError, match=r"cannot read absent\.csv: No such file"):
        read(save(LINES), "absent.csv")
    assert not caplog.text


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.path.partition("?")[0]
        self.send_response({"/moved": 302, "/absent": 404}.get(page, 200))
        self.send_header("Location", "/reviews.jsonl")
        self.send_header("Content-Length", len(LINES))
        self.end_headers()
        self.wfile.write(LINES[: LINES.index(b"\n", 5000) + 1] if page == "/cut" else LINES)

    def log_message(self, *_):
        pass


def test_a_url_is_read_whole_or_not_at_all_and_its_secrets_are_not_logged(caplog, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/{{}}?token=secret".format
        try:
            assert read(url("moved")).reviews == REVIEWS
            for page, reason in [("absent", "HTTP 404"), ("cut", "complete message")]:
                with pytest.raises(InputError, match=reason) as raised:
                    read(url(page))
                assert "secret" not in str(raised.value) + caplog.text
        finally:
            server.shutdown()
