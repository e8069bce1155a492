import pytest

from cujo_service.cli.output_files import write_whole
from cujo_service.errors import CujoError
from tests.disks import small_disk


def test_a_report_that_does_not_fit_is_not_left_in_part(tmp_path):
    with small_disk(tmp_path) as disk:
        with pytest.raises(CujoError, match=r"run\.html: No space left"):
            write_whole(disk / "run.html", "x" * 2**21)
        assert list(disk.iterdir()) == []
