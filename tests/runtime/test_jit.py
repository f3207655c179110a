"""Where kernels are kept when neither the installation nor the home can be written."""

import os
import subprocess
import sys

import pytest

from epibind.runtime.kernel_cache import _private_folder

MODULE = """
from epibind.runtime.jit import kernel

@kernel
def double(value):
    return 2 * value
"""
# Permissions do not bind root, so the check that Numba makes is made to fail in their place.
READ_ONLY = """
from numba.core import caching

def refuse(self):
    raise PermissionError

caching.InTreeCacheLocator.ensure_cache_path = caching.UserWideCacheLocator.ensure_cache_path = refuse
"""
USE = "from twice import double; print(double(2), sum(double.stats.cache_hits.values()))"


def test_kernels_of_a_read_only_installation_are_used_and_kept(tmp_path):
    (tmp_path / "twice.py").write_text(MODULE)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def hits(code, temporary):
        (tmp_path / temporary).mkdir(exist_ok=True)
        settings = environment | {"TMPDIR": str(tmp_path / temporary)}
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=tmp_path,
            env=settings,
            capture_output=True,
            check=True,
        )
        return done.stdout.decode().split()

    assert [hits(READ_ONLY + USE, "first") for _ in range(2)] == [["4", "0"], ["4", "1"]]
    assert hits(USE, "build") == ["4", "0"]
    assert hits(READ_ONLY + USE, "second") == ["4", "1"]
    (tmp_path / "twice.py").write_text(MODULE.replace("2 *", "30 *"))
    assert hits(READ_ONLY + USE, "first") == ["60", "0"]  # no stale code, from either folder


def test_a_folder_that_others_can_write_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    _private_folder().chmod(0o777)
    with pytest.raises(PermissionError):
        _private_folder()
