import os
from pathlib import Path

from opmatrix.cli.ray_environment import ray_environment


def test_ray_gets_a_cluster_file_and_the_real_home_is_shared_but_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "1"})
    (tmp_path / ".cache").mkdir()
    with ray_environment():
        assert "local" in (Path.home() / "ray_bootstrap_config.yaml").read_text()
        (Path.home() / ".cache" / "program").write_text("built")
        assert os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] == "0"
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "1"
    assert Path.home() == tmp_path
    assert [str(path.relative_to(tmp_path)) for path in sorted(tmp_path.rglob("*"))] == [".cache", ".cache/program"]
