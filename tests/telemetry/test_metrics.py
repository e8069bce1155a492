from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import delete

from cujo_service.service.context import Service
from cujo_service.service.publishing.notifications import count_run
from cujo_service.settings import Settings
from cujo_service.store.database import now
from cujo_service.store.runs import Run, RunState
from cujo_service.web.server import running_board
from tests.notify.support import add_run
from tests.web import results


def scrape(url):
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_totals_cover_every_worker_count_a_run_once_and_outlive_it(database_url, tmp_path):
    settings = Settings(
        home=tmp_path, database_url=database_url, board={"port": 0, "token": "which-no-scraper-presents"}
    )
    blind = results.turn("head", [], sensors=[{"name": "kernel", "armed": False}])
    times = {"created_at": now() - timedelta(seconds=207), "started_at": now() - timedelta(seconds=200)}
    with Service.open(settings) as one, Service.open(settings) as two, running_board(settings.board, one.db) as url:
        assert scrape(url)["cujo_runs_total", "block"] == 0
        ended = [add_run(one.db, results.blocked(), **times) for _ in range(10)]
        ended.append(add_run(one.db, results.result("inconclusive", turns=[blind, blind]), **times))
        ended.append(add_run(one.db, state=RunState.SUPERSEDED))

        def count_twice(service, runs):
            for run in runs * 2:
                count_run.run(service, run.id)

        with ThreadPoolExecutor() as pool:
            list(pool.map(count_twice, (one, two), (ended[::2], ended[1::2])))
        with one.db.begin() as session:
            session.execute(delete(Run))
        for state in (RunState.QUEUED, RunState.QUEUED, RunState.RUNNING):
            add_run(two.db, state=state)

        expected = {
            ("cujo_queue_depth",): 2,
            ("cujo_running_scans",): 1,
            ("cujo_runs_total", "block"): 10,
            ("cujo_runs_total", "inconclusive"): 1,
            ("cujo_runs_total", "superseded"): 1,
            ("cujo_unarmed_sensors_total", "kernel"): 2,
            ("cujo_queue_wait_seconds_bucket", "5"): 0,
            ("cujo_queue_wait_seconds_bucket", "10"): 11,
            ("cujo_run_duration_seconds_bucket", "120"): 0,
            ("cujo_run_duration_seconds_count",): 11,
        }
        assert scrape(url).items() >= expected.items()
