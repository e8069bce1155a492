import os

from pydantic import RootModel

from cujo_service.scan.turns.cache import ReportCache
from tests.disks import small_disk

Report = RootModel[str]


def test_neither_a_full_disk_nor_a_killed_scan_leaves_part_of_a_report(tmp_path):
    with small_disk(tmp_path) as disk:
        cache = ReportCache(disk, days=7)
        cache.put("small", Report("It fits"))
        [kept] = disk.iterdir()
        (disk / "tmp-of-a-killed-scan").write_text('"It was cut')
        an_hour_ago = kept.stat().st_mtime - 3600
        for path in disk.iterdir():
            os.utime(path, (an_hour_ago, an_hour_ago))
        cache.put("large", Report("x" * 2**21))
        assert list(disk.iterdir()) == [kept]
        assert (cache.get("small", Report), cache.get("large", Report)) == (Report("It fits"), None)
