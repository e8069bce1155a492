"""Which scans may share a package's report."""

from datetime import date
from types import SimpleNamespace

import pytest

from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.policy import HostException, Policy
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.package_reports import PackageReport, PackageReports

KIT, HOST = Package("kit", "2"), "files.invalid"


def reports(folder, exceptions=(), **policy):
    toolset = SimpleNamespace(recipe=lambda _: Recipe(), tools_of=lambda _: ())
    request = SimpleNamespace(
        account="shop", base="b", head="h", exceptions=exceptions, registry_logins=False, by_stranger=False
    )
    boxes = SimpleNamespace(
        supplies=SimpleNamespace(toolset=lambda _: toolset),
        plan=SimpleNamespace(policy=Policy(**policy), code_hosts=()),
        sandbox=SimpleNamespace(fingerprint="box"),
        request=request,
        day=date(2027, 1, 1),
    )
    resolution = SimpleNamespace(release=lambda _: "kit 2", runs_own_code=False)
    return PackageReports(boxes, ReportCache(folder, 7), ProjectId("x", ""), resolution, {KIT: "1"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"allow": [Allowance(package="kit", host=HOST, reason="It downloads")]}),
        ({"allow_hosts": [HOST]}, {"exceptions": [HostException(HOST, "other")]}),
    ],
    ids=["closed, then open to it", "open to all, then to another"],
)
def test_a_report_is_not_used_where_a_host_is_open_in_another_way(tmp_path, first, second):
    reports(tmp_path, **first).keep({KIT: PackageReport()}, may_share=True, is_cut_short=False)
    assert list(reports(tmp_path, **first).recall()) == [KIT]
    assert not reports(tmp_path, **second).recall()
