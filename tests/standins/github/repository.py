"""A repository and its pull requests, and what people do to them. Each action sends the webhook that GitHub would."""

import zlib
from datetime import UTC, datetime, timedelta

from unidiff import PatchSet

from tests.repos import commit, git


def timestamp(moment=None):
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def user(login):
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if login.endswith("[bot]") else "User"}


class Repository:
    def __init__(self, github, name, path, private):
        self.github, self.name, self.path, self.private = github, name, path, private
        self.id = next(github.ids)
        self.url = f"{github.url}/{name}"
        self.installed = True
        self.roles = {"admin": "admin", "maintainer": "maintain", "writer": "write", "author": "write"}
        self.issues = {}  # pull requests too, by number
        self.checks = []

    def json(self):
        owner, name = self.name.split("/")
        return {
            "id": self.id,
            "name": name,
            "full_name": self.name,
            "owner": user(owner),
            "private": self.private,
            "default_branch": "main",
            "html_url": self.url,
            "clone_url": "https://elsewhere.invalid/never-used.git",
        }

    def send(self, event, action, by="maintainer", **fields):
        return self.github.deliver(event, {"action": action, "repository": self.json(), **fields}, by=by)

    def tip(self, ref):
        return git(self.path, "rev-parse", "--verify", f"{ref}^{{commit}}")

    def commit(self, branch, files, start="main"):
        """A new branch begins at `start`."""
        exists = git(self.path, "branch", "--list", branch)
        git(self.path, "switch", *([branch] if exists else ["-c", branch, start]))
        sha = commit(self.path, files)
        git(self.path, "switch", "main")
        return sha

    def open_pull(self, branch="pr", base="main", by="author", title="Weigh parcels faster", fork=False):
        """A fork's branch is not in this repository: only `refs/pull/N/head` leads to its commits."""
        pull = self.issues[len(self.issues) + 1] = Pull(self, len(self.issues) + 1, branch, base, by, title, fork)
        pull.send("opened")
        return pull

    def open_issue(self):
        issue = self.issues[len(self.issues) + 1] = Issue(self, len(self.issues) + 1)
        return issue

    def checks_of(self, sha):
        return [check for check in self.checks if check["head_sha"] == sha]

    def rerun(self, check, by="maintainer"):
        assert check["conclusion"] != "action_required", "GitHub offers no re-run of such a check"
        return self.send("check_run", "rerequested", by, check_run=check | {"pull_requests": []})

    def press(self, check, label, by="maintainer"):
        [button] = ({"identifier": each["identifier"]} for each in check["actions"] if each["label"] == label)
        fields = {"check_run": check | {"pull_requests": []}, "requested_action": button}
        return self.send("check_run", "requested_action", by, **fields)

    def rename(self, name):
        github = self.github
        github.former_names[self.name.lower()] = github.repositories[name.lower()] = github.repositories.pop(
            self.name.lower()
        )
        self.name, self.url = name, f"{github.url}/{name}"


class Issue:
    def __init__(self, repository, number):
        self.repository, self.number = repository, number
        self.comments = []

    @property
    def replies(self):
        """The texts of the App's comments."""
        bot = f"{self.repository.github.slug}[bot]"
        return [comment["body"] for comment in self.comments if comment["user"]["login"] == bot]

    def add_comment(self, body, by, at=None):
        number = next(self.repository.github.ids)
        url = f"{self.repository.url}/issues/{self.number}#issuecomment-{number}"
        # A test comments within a second of what it has seen, and GitHub's times are whole seconds.
        written = timestamp(at or datetime.now(UTC) + timedelta(seconds=1))
        self.comments.append({"id": number, "body": body, "user": user(by), "created_at": written, "html_url": url})
        return self.comments[-1]

    def comment(self, body, by="maintainer", action="created", at=None):
        issue = {"number": self.number} | ({"pull_request": {"url": self.url}} if isinstance(self, Pull) else {})
        return self.repository.send("issue_comment", action, by, issue=issue, comment=self.add_comment(body, by, at))


class Pull(Issue):
    def __init__(self, repository, number, branch, base, author, title, fork):
        super().__init__(repository, number)
        self.branch, self.base, self.author, self.title, self.fork = branch, base, author, title, fork
        self.url = f"{repository.url}/pull/{number}"
        self.state = "open"
        self.updated_at = datetime.now(UTC)
        self.reviews = []
        self._move_head()

    @property
    def checks(self):
        """Of the present head."""
        return self.repository.checks_of(self.head)

    def json(self):
        repository = self.repository
        head_repository = {"full_name": f"{self.author}/fork"} if self.fork else repository.json()
        return {
            "number": self.number,
            "state": self.state,
            "title": self.title,
            "html_url": self.url,
            "user": user(self.author),
            "author_association": "COLLABORATOR" if self.author in repository.roles else "NONE",
            "updated_at": timestamp(self.updated_at),
            "head": {"sha": self.head, "ref": self.branch, "repo": head_repository},
            "base": {"sha": repository.tip(self.base), "ref": self.base, "repo": repository.json()},
        }

    def send(self, action, by=None, **fields):
        self.updated_at = max(datetime.now(UTC), self.updated_at + timedelta(seconds=1))
        self.state = {"closed": "closed", "reopened": "open"}.get(action, self.state)
        fields |= {"number": self.number, "pull_request": self.json()}
        return self.repository.send("pull_request", action, by or self.author, **fields)

    def push(self, files, send=True, by=None):
        self.repository.commit(self.branch, files, start=self.head)
        self._move_head()
        return self.send("synchronize", by) if send else None

    def retarget(self, base):
        before, self.base = self.base, base
        return self.send("edited", changes={"base": {"ref": {"from": before}}})

    def hunks(self, sha, path):
        """The head side's line ranges that a comment can be put on."""
        patch = PatchSet(git(self.repository.path, "diff", "--find-renames", f"{self.base}...{sha}") + "\n \n \n")
        hunks = (hunk for file in patch if file.path == path for hunk in file)
        return [range(hunk.target_start, hunk.target_start + hunk.target_length) for hunk in hunks]

    def _move_head(self):
        self.head = self.repository.tip(self.branch)
        git(self.repository.path, "update-ref", f"refs/pull/{self.number}/head", self.head)
        if self.fork:
            git(self.repository.path, "branch", "-D", self.branch)
