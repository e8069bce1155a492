"""Reads shell text far enough to tell what its commands are for. Nothing is run or expanded."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

MAX_SCRIPT = 64 * 2**10  # characters; the rest of a longer script is not read
MAX_WORDS = 1_000  # of one command

_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;&|(])\#[^\n]*)|(?P<operator>&&|\|\||;|\n|(?<![<>])&(?!>)|\|)"""
    r"""|'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|\$\((?:[^()]|\([^()]*\))*+\)|\$\{[^{}\n]*\}|<<|[<>]&|&>|.""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_REDIRECTIONS = ("<", ">", "<<", "<&", ">&", "&>")
_KEYWORDS = {"if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "{", "}", "!"}
# Programs that only start the rest of their line.
_WRAPPERS = {"env", "time", "exec", "command", "nice", "xvfb-run", "cross-env", "cross-env-shell"}
_CHECKERS = re.compile(
    r"(es|js|ts|ox|style|markdown|py|yaml|action|golangci-|pub|lockfile-|ls-)lint(-cli2?)?|xo|standard|semistandard"
    r"|jshint|prettier|biome|dprint|knip|tsd|attw|eclint|evalmd|cspell|codespell|typos|size-limit|aud|vue-tsc|oxfmt"
    r"|ruff|flake8|black|isort|mypy|pyright|basedpyright|pyrefly|ty|pytype|pycodestyle|pydocstyle|pyflakes|bandit"
    r"|pre-commit|prek|check-manifest|pip-audit|safety|twine|mkdocs|sphinx-build|cog|shellcheck|zizmor|hadolint"
    r"|codecov|coveralls|gofmt|goimports|staticcheck|govulncheck|rustfmt"
)
_CHECK_NAME = re.compile(
    r"lint|format|fmt|style|prettier|audit|typecheck|type-check|typing|mypy|pyright|(^|\W)(types|docs?|vet)($|\W)"
)
_TEST_NAME = re.compile(r"(?<!la)test|(^|[\W_])(specs?|unit|cov|cover|coverage)($|[\W_])")


class Role(StrEnum):
    INSTALL = "install"
    BUILD = "build"
    TEST = "test"
    BROWSER_TEST = "browser test"
    CHECK = "check"  # a linter, a type checker, an audit, or a build of the docs


@dataclass(frozen=True)
class Command:
    """One program with its arguments."""

    words: tuple[str, ...]
    folder: str = ""  # where it runs, relative to the repository
    variables: Mapping[str, str] = field(default_factory=dict)  # those set in front of it

    @property
    def program(self) -> str:
        """Without its folder, or a variable that holds one."""
        return re.sub(r"^\$\{\w+\}", "", posixpath.basename(self.words[0])) if self.words else ""

    @property
    def is_check(self) -> bool:
        return bool(_CHECKERS.fullmatch(self.program))

    @property
    def is_literal(self) -> bool:
        """Whether its words are known without running a shell."""
        return not any("$" in word or "`" in word for word in self.words)

    def as_text(self) -> str:
        """Return its words for a shell, which is left to expand a pattern."""
        return " ".join(
            word if re.fullmatch(r"[\w./*-]+", word) and "**" not in word else shlex.quote(word) for word in self.words
        )

    def after(self, count: int, valued: Sequence[str] = ()) -> "Command":
        """The command that follows `count` words and their options. The `valued` options take a word of their own."""
        words = self.words[count:]
        while words and words[0].startswith("-"):
            words = words[2 if words[0] in valued else 1 :]
        return _command(words, self.folder, self.variables)

    def values(self, *options: str) -> list[str]:
        """What is given for these options, as `--name value` or `--name=value`."""
        apart = [value for word, value in zip(self.words, self.words[1:], strict=False) if word in options]
        joined = (word.partition("=") for word in self.words)
        return apart + [value for option, equals, value in joined if equals and option in options]


def role_by_name(task: str) -> Role | None:
    """For a task whose commands do not tell."""
    if _CHECK_NAME.search(task):
        return Role.CHECK
    return Role.TEST if _TEST_NAME.search(task) else None


def statements(script: str) -> list[str]:
    """The parts that run one after another, and could run apart. A script with a loop or a branch is one part."""
    parts, line, depth = [], [""], 0
    has_alternative = False
    for token in _tokens(f"{script[:MAX_SCRIPT]}\n"):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == "<<":
            return [script.strip()]
        if token in ("\n", ";") and not depth:
            # In `a && b || c`, the last part depends on both of the others.
            parts += [" && ".join(each.strip() for each in line)] if has_alternative else line
            line, has_alternative = [""], False
        elif token == "&&" and not depth:
            line.append("")
        else:
            has_alternative |= token == "||" and not depth
            line[-1] += token
    found = [part.strip() for part in parts if part.strip()]
    if depth or len(script) > MAX_SCRIPT or any(part.split()[0] in _KEYWORDS or "()" in part for part in found):
        return [script.strip()]
    return found


def commands(script: str, folder: str = "") -> list[Command]:
    """Every command, in whichever branch. Each `cd` moves those after it, up to the end of its subshell."""
    found, outer = [], []
    tokens: list[str] = []
    for token in (*_tokens(script[:MAX_SCRIPT]), ";"):
        if token not in ("&&", "||", ";", "\n", "&", "|", "(", ")"):
            tokens.append(token)
            continue
        command, tokens = _command(_words(tokens)[:MAX_WORDS], folder, {}), []
        if command.words or command.variables:
            found.append(command)
        if command.program in ("cd", "pushd") and len(command.words) == 2:
            folder = within(folder, command.words[1])
        if token == "(":
            outer.append(folder)
        elif token == ")" and outer:
            folder = outer.pop()
    return found


def destination(statement: str) -> str | None:
    """Where a statement that is only a `cd`, with `|| exit` or without, moves those after it."""
    if not statement.startswith("cd "):
        return None
    first, *rest = commands(statement)
    return first.words[-1] if all(each.program == "exit" for each in rest) else None


def within(folder: str, path: str) -> str:
    """`path`, as written in `folder`, relative to the repository; "" for its root."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _tokens(script: str) -> Iterator[str]:
    last = ""
    for match in _TOKEN.finditer(script.replace("\r\n", "\n")):
        goes_on = match[0] == "\\\n" or (match[0] == "\n" and last in ("&&", "||", "|"))
        if goes_on:
            yield " "
        elif not match["comment"]:
            yield match[0]
            last = match[0] if match[0] not in " \t" else last


def _words(tokens: list[str]) -> list[str]:
    """Up to the first redirection."""
    end = next((at for at, token in enumerate(tokens) if token in _REDIRECTIONS), None)
    text = "".join(tokens[:end])
    if end is not None:
        text = re.sub(r"(^|\s)\d$", "", text)
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _command(words: Sequence[str], folder: str, known: Mapping[str, str]) -> Command:
    variables, wrapped = dict(known), False
    for at, word in enumerate(words):
        if assignment := _ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = assignment[2]
        elif word in _WRAPPERS or word in _KEYWORDS:
            wrapped = word in _WRAPPERS
        elif not (wrapped and word.startswith("-")):
            return Command(tuple(words[at:]), folder, variables)
    return Command((), folder, variables)
