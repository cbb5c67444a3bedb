import io
import zipfile

import pytest

from grouptech.core.errors import InputError
from grouptech.tables.formats import xlsx
from grouptech.web import access
from grouptech.web.access import Access

# Reserved for documentation. It is only ever written in a header.
PLANT = "192.0.2.7"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:8765", "[::1]:8765", "[::1]"])
def test_own_names_are_answered(client, host):
    assert client.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["shop.example", "127.0.0.1.shop.example", "localhost@shop.example", PLANT, ""]
)
def test_foreign_host_is_refused(client, host):
    for path in ("/", "/static/study.js", "/openapi.json"):
        assert client.get(path, headers={"host": host}).status_code == 403


@pytest.mark.parametrize("origin", ["https://shop.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_foreign_origin_is_refused(client, origin):
    file = {"file": ("a.csv", b"a")}
    assert client.post("/uploads", files=file, headers={"origin": origin}).status_code == 403
    assert client.post("/uploads", files=file, headers={"origin": str(client.base_url)}).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", PLANT, "shop.example"])
@pytest.mark.parametrize("token", [None, ""])
def test_any_other_address_needs_a_token(host, token):
    with pytest.raises(InputError, match="--token"):
        Access(host, token)


def test_token_guards_every_route(start_server):
    client = start_server(Access(PLANT, "s3cret"))
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer 秘".encode()}):
        for path in ("/", "/static/study.js", "/openapi.json", "/?token=wrong"):
            assert client.get(path, headers=headers).status_code == 401
        assert client.post("/api/reuse/list", headers=headers).status_code == 401
    bearer = {"authorization": "Bearer s3cret"}
    assert client.get("/", headers=bearer | {"host": f"{PLANT}:8765"}).status_code == 200
    assert client.get("/", headers=bearer | {"host": "shop.example"}).status_code == 403


def test_printed_address_trades_its_token_for_a_cookie(start_server):
    client = start_server(Access(PLANT, "a b;秘"))
    answer = client.get("/", params={"token": "a b;秘"}, follow_redirects=True)
    assert (answer.status_code, answer.url.query) == (200, b"")
    assert "HttpOnly" in answer.history[0].headers["set-cookie"]
    assert client.get("/docs").status_code == 200


@pytest.mark.parametrize("path", ["/uploads", "/api/cells"])
@pytest.mark.parametrize("announced", [True, False])
def test_upload_past_the_limit_is_refused(client, monkeypatch, path, announced):
    monkeypatch.setattr(access, "MAX_REQUEST_BYTES", 1000)
    request = client.build_request("POST", path, files={"file": ("a.csv", b"x" * 2000)})
    body = request.read() if announced else iter([request.read()])
    answer = client.post(path, content=body, headers={"content-type": request.headers["content-type"]})
    assert answer.status_code == 413
    assert "MB" in answer.json()["message"]


def test_workbook_that_unpacks_past_the_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * 10**6)
    answer = client.post("/api/cells", files={"routings": ("big.xlsx", packed.getvalue())})
    assert answer.status_code == 400
    assert "limit of 1 MB" in answer.json()["message"]


def test_page_fields_take_no_path(client, routings):
    sent = {"routings": str(routings)}
    assert client.post("/start/cells", data=sent).json()["error"]["input"] == "routings"
    assert "Lathe" not in client.post("/reading/cells", data=sent).text
    assert "Lathe" not in client.post("/reading/cells", params={"input": "routings", "file": routings}).text
    assert client.get("/cells", params={"project": "../library"}).status_code == 404
