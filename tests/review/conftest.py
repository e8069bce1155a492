import pytest

from cujo_service.review.model.reviewer import Reviewer
from cujo_service.settings.model import ModelSettings
from cujo_service.store.runs import Run
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, make_repo
from tests.review.cases import BLOCKED, REPOSITORY, RUN_ID, Outbox, subject_of
from tests.standins.anthropic import KEY, running_messages


@pytest.fixture(scope="session")
def parcel(tmp_path_factory):
    return make_repo(tmp_path_factory.mktemp("parcel"), UNITTEST_PROJECT, BROKEN_ROUNDING)


@pytest.fixture
def blocked(parcel):
    return subject_of(parcel, **BLOCKED)


@pytest.fixture
def model():
    with running_messages() as messages:
        yield messages


@pytest.fixture
def reviewer(model, database):
    """Makes a reviewer that talks to the stand-in, with these settings."""
    with database.begin() as session:
        session.add(Run(id=RUN_ID, repository=REPOSITORY, head_sha="b" * 40))
    return lambda **settings: Reviewer(ModelSettings(**{"api_key": KEY, "base_url": model.url} | settings), database)


@pytest.fixture
def review(model, reviewer, blocked):
    """Plays a script, and returns the outcome and what was posted. Only a script that probes needs a scanner."""

    def play(script, subject=blocked, scanner=None, **settings):
        model.play(script)
        posted = Outbox()
        return reviewer(**settings).review(subject, scanner, posted, lambda: False), posted

    return play
