import msgspec
import pytest

from opmatrix.site.report import Report, read_report
from opmatrix.validation.errors import ConfigError

REPORT = Report("digest", "device", "platform", "driver", 0, True, [])


def test_a_report_saved_with_a_byte_order_mark_reads_the_same(tmp_path):
    (path := tmp_path / "report.json").write_bytes(b"\xef\xbb\xbf" + msgspec.json.encode(REPORT))
    assert read_report(path) == REPORT


@pytest.mark.parametrize("content", [b"", b"{}", b"\xff\xfe"])
def test_another_file_is_refused_by_name(tmp_path, content):
    (path := tmp_path / "other.json").write_bytes(content)
    with pytest.raises(ConfigError, match=r"other\.json: not a report"):
        read_report(path)
