"""Replies that come from the disk thread stay within their user's share of memory."""

from database import add_entries, opened, pin_row
from harness import request, wait_for


def add_pins(daemon, count, about_bytes):
    rows = [pin_row(f"Card {n}") | {"about": {"note": "x" * about_bytes}} for n in range(count)]
    with opened(daemon) as database:
        add_entries(database, rows)
        database.execute("INSERT INTO active SELECT id FROM choices")


def test_replies_that_pile_up_unread_are_billed(daemon):
    add_pins(daemon, 500, 1000)
    with daemon.connect() as client:
        client.socket.sendall(request("export") * 50)
        wait_for(lambda: "too much unread" in daemon.log)
    assert len(daemon.call("export")["tables"][0]["rows"]) == 500


def test_a_reply_that_is_too_large_is_an_error_that_says_so(daemon):
    add_pins(daemon, 2000, 10000)
    with daemon.connect() as client:
        client.send("export")
        assert "the most that can be sent now" in client.receive()[2]["message"]
        assert client.call("hello")
