"""The measurements of ACL in tests/data/acl."""

import gzip
import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "data" / "acl"
ACL_TARGETS = ("acl-19.05", "acl-21.02", "acl-52.3")


def _lines(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


@cache
def measured_types(target):
    return json.loads((FOLDER / target / "types.json").read_text())


@cache
def accepted_rows(target):
    """By operator, the rows that the real validate() took of those that were tried."""
    (measured,) = _lines(FOLDER / target / "accepted.json.gz")
    return {op: set(map(tuple, entry["accepted"])) for op, entry in measured.items()}


@cache
def measured_verdicts(target):
    return _lines(FOLDER / target / "verdicts.jsonl.gz")


@cache
def measured_results():
    return _lines(FOLDER / "results.jsonl.gz")
