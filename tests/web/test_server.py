"""What the server answers, and to whom. This needs no browser."""

import json
import socket
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from films import write_film
from logs import write_logs
from screen import serving

from graphkernel.cli import main

pytestmark = pytest.mark.slow
JSON = {"Content-Type": "application/json"}


class Client:
    def __init__(self, link, folder):
        parts = urlsplit(link)
        self.host, self.port, self.query, self.folder = parts.hostname, parts.port, parts.query, folder
        self.cookie = self.ask(f"/?{self.query}", cookie=False).getheader("Set-Cookie")
        while not (recordings := json.loads(self.ask("/api/state").body)["recordings"]):
            time.sleep(0.1)
        self.recording = f"/api/recordings/{recordings[0]['id']}"

    def ask(self, path, body=None, cookie=True, **headers):
        connection = HTTPConnection(self.host, self.port, timeout=60)
        headers |= {"Cookie": self.cookie.split(";")[0]} if cookie else {}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def paint(self, cookie=True, headers=JSON, **changes):
        body = json.dumps({"recording": "a", "start": 1, "end": 2, "label": "walk"} | changes)
        return self.ask("/api/acts/paint", body, cookie, **headers)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "logs"
    write_logs(folder)
    write_film(folder / "a.avi", "mjpeg", 5)
    (folder.parent / "secret.mp4").write_text("secret")
    with serving(folder, "--time-column=t") as server:
        yield Client(server.link, folder)
    assert not list(folder.glob("*.edits.csv")) and not (folder / "graphkernel.toml").exists()


def test_the_link_is_on_the_loopback_address_and_gives_a_cookie_that_no_script_can_read(client):
    assert client.host == "127.0.0.1" and len(client.query) > 30
    assert "HttpOnly" in client.cookie and "SameSite" in client.cookie
    if (sockets := Path("/proc/net/tcp")).exists():
        rows = (line.split() for line in sockets.read_text().splitlines())
        listening = [row[1] for row in rows if row[1].endswith(f":{client.port:04X}") and row[3] == "0A"]
        assert listening == [f"0100007F:{client.port:04X}"]


def test_every_route_needs_the_token(client):
    parts = ("description", "labels", "predictions", "video", "frame?time=0", "traces?start=0&end=9&width=9")
    for path in ("/", "/main.js", "/api/state", *(f"{client.recording}/{part}" for part in parts)):
        assert client.ask(path).status == 200
        assert client.ask(path, cookie=False).status == 403
    assert client.ask("/?token=guess", cookie=False).getheader("Set-Cookie") is None
    assert client.ask("/?token=%C3%A9", cookie=False).status == 403
    assert client.paint(cookie=False).status == 403


def test_only_its_own_page_is_answered(client):
    for host in ("example.org", f"localhost.example.org:{client.port}", "127.0.0.1@example.org"):
        assert client.ask("/api/state", Host=host).status == 403
    for origin in ("null", "http://example.org", f"http://127.0.0.1:{client.port + 1}"):
        assert client.paint(headers=JSON | {"Origin": origin}).status == 403
    assert client.paint(headers={"Content-Type": "text/plain"}).status == 415
    tunnelled = client.ask("/api/state", Host="localhost:9000", Origin="http://localhost:9000")
    assert tunnelled.status == 200
    assert "default-src 'self'" in tunnelled.getheader("Content-Security-Policy")


def test_no_file_is_served_but_the_page_and_the_project_s_media(client):
    assert client.ask(f"{client.recording}/video", Range="bytes=0-3").body == b"RIFF"
    for path in (
        "/../routes.py",
        "/%2e%2e/routes.py",
        "/a.csv",
        "/api/exports/..",
        "/api/recordings/a/video",
    ):
        assert client.ask(path).status == 404
    pairing = json.dumps({"recording": "a", "video": "../secret.mp4", "offset": 0})
    assert client.ask("/api/acts/pair_video", pairing, **JSON).status == 400
    elsewhere = json.dumps({"option": "annotations", "value": ".."})
    assert client.ask("/api/acts/set_option", elsewhere, **JSON).status == 400
    assert client.ask("/api/acts/train", "{}", **JSON).status == 404


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"label": "x" * 70_000}, 413, "at most 65,536 bytes"),
        ({"label": "x" * 2000}, 400, "at most 1,000 characters"),
        ({"label": "reviewed"}, 400, "cannot be a label"),
        ({"start": float("nan")}, 400, "start is not valid"),
        ({"start": "1"}, 400, "start is not valid"),
        ({"start": 3}, 400, "must end after it starts"),
        ({"recording": "c"}, 400, "There is no recording 'c'"),
        ({"more": 1}, 400, "must give recording, start, end, label"),
    ],
)
def test_a_bad_request_is_refused_in_words(client, changes, status, words):
    response = client.paint(**changes)
    assert response.status == status and words in json.loads(response.body)["message"]


def test_a_picture_has_a_bounded_size(client):
    for query in ("start=0&end=9&width=1e9", "start=0&end=inf&width=9", "start=9&end=0&width=9"):
        assert client.ask(f"{client.recording}/traces?{query}").status == 400


def test_an_edit_meant_for_another_folder_is_refused(client):
    body = json.dumps({"recording": "a", "start": 1, "end": 2, "label": "walk"})
    assert client.ask("/api/acts/paint?project=other", body, **JSON).status == 409


def test_the_command_refuses_what_it_cannot_serve():
    write_logs()
    Path("words.conll").write_text("The DET\ndog NOUN\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in {
            (): "Give DATA, or --demo",
            ("words.conll",): "The screen needs a time",
            ("logs", "--video", "words.conll"): "A video's name must end in",
            ("logs", f"--port={taken.getsockname()[1]}"): "is in use. Give --port 0",
        }.items():
            result = CliRunner().invoke(main, ["label", "--no-browser", *arguments])
            assert result.exit_code and words in result.stderr
