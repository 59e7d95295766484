"""Writes are held back to be joined; every kind of answer must still arrive, whole and in order."""

import json
import socket

import numpy as np
import pytest
from safetensors.numpy import save

from tests.api.samples import SAFETENSORS, addition


@pytest.fixture
def connection(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connected:
        yield connected


def head(path, body, *lines):
    fields = ["Host: localhost", f"Content-Length: {len(body)}", *lines]
    return "\r\n".join([f"POST {path} HTTP/1.1", *fields, "", ""]).encode()


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def test_a_client_that_waits_for_leave_to_send_gets_it(connection):
    body = json.dumps(addition()).encode()
    connection.sendall(head("/v1/validate", body, "Expect: 100-continue", "Connection: close"))
    assert connection.recv(1000) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    assert json.loads(until_closed(connection).partition(b"\r\n\r\n")[2])["supported"]


def test_what_is_not_http_is_refused_before_the_connection_closes(connection):
    connection.sendall(b"hello\r\n\r\n")
    assert until_closed(connection).startswith(b"HTTP/1.1 400")


def test_pipelined_answers_that_are_read_late_hold_their_own_bytes(connection):
    size = 8_000_000
    config = json.dumps({"op": "tile", "attrs": {"multiples": [size]}})
    for value in (1, 2, 3, 4):
        body = save({"src": np.full(1, value, np.uint8)}, {"config": config})
        closing = ["Connection: close"] * (value == 4)
        connection.sendall(head("/v1/run", body, f"Content-Type: {SAFETENSORS['content-type']}", *closing) + body)
    answers = until_closed(connection).split(b"HTTP/1.1 200 OK")[1:]
    assert [set(answer[-size:]) for answer in answers] == [{1}, {2}, {3}, {4}]
