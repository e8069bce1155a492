"""The tools that a repository can ask for. It picks a name and a version, and never a package or a channel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from cujo_sensors.layout import SCRATCH

GEM_HOME = f"{SCRATCH}/ruby/home"


@dataclass(frozen=True)
class ToolSource:
    packages: tuple[str, ...]  # on conda-forge, all at the tool's version
    # Prints the version of a copy that the box has already. Empty where only the store's copy will do.
    probe: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # globs of where such a copy lies, if not on PATH
    extras: tuple[str, ...] = ()  # more packages, at any version
    without: tuple[str, ...] = ()  # dependencies that a box gets as tools of their own
    variables: Mapping[str, str] = field(default_factory=dict)  # for the store's copy; `{prefix}` is its folder


def _program(name: str, package: str = "", flag: str = "--version") -> ToolSource:
    return ToolSource((package or name,), (name, flag))


def _library(packages: tuple[str, ...], probe: tuple[str, ...], **variables: str) -> ToolSource:
    """Return a C library, with the variables by which a build finds it and what was built loads it."""
    usual = {
        "CPPFLAGS": "-I{prefix}/include ${{CPPFLAGS}}",
        "LDFLAGS": "-L{prefix}/lib -Wl,-rpath,{prefix}/lib ${{LDFLAGS}}",
        "LD_RUN_PATH": "{prefix}/lib:${{LD_RUN_PATH}}",
        "PKG_CONFIG_PATH": "{prefix}/lib/pkgconfig:${{PKG_CONFIG_PATH}}",
    }
    return ToolSource(packages, probe, variables=usual | variables)


# Python's driver asks pkg-config without them, which a box may lack.
_MYSQL_FLAGS = {
    "MYSQLCLIENT_CFLAGS": "-I{prefix}/include/mysql",
    "MYSQLCLIENT_LDFLAGS": "-L{prefix}/lib -Wl,-rpath,{prefix}/lib -lmysqlclient",
}

# The programs that a box is expected to have, and whether the store supplies one that it lacks.
BOX_PROGRAMS = {name: name in ("node", "npm") for name in ("python3", "uv", "node", "npm", "git", "curl", "cc", "make")}

TOOLS: Mapping[str, ToolSource] = MappingProxyType(
    {
        "python": ToolSource(("python",), ("python3", "--version"), extras=("pip",)),
        # Without the variable, node-gyp would download the headers.
        "node": ToolSource(("nodejs",), ("node", "--version"), variables={"npm_config_nodedir": "{prefix}"}),
        "bun": _program("bun"),
        "deno": _program("deno"),
        # conda-forge's Go has the names of conda's compilers built in.
        "go": ToolSource(("go",), ("go", "version"), variables={"CC": "gcc", "CXX": "g++", "CGO_ENABLED": "1"}),
        "rust": ToolSource(("rust",), ("rustc", "--version")),
        # Ruby's own folder of gems is read-only. Bundler would download the version of itself that a lock file names.
        "ruby": ToolSource(("ruby",), variables={"GEM_HOME": GEM_HOME, "BUNDLE_VERSION": "system"}),
        "maven": ToolSource(("maven",), without=("openjdk",)),
        "gradle": ToolSource(("gradle",), without=("openjdk",)),
        "postgresql": ToolSource(("postgresql", "libpq"), ("postgres", "--version"), ("/usr/lib/postgresql/*/bin",)),
        # A system's `mysqld` may be MariaDB, which starts otherwise.
        "mysql": ToolSource(("mysql-server", "mysql-client", "mysql-devel"), variables=_MYSQL_FLAGS),
        "libcurl": _library(("libcurl",), ("curl-config", "--version")),
        "libmysql": _library(("mysql-devel",), ("pkg-config", "--modversion", "mysqlclient"), **_MYSQL_FLAGS),
        "libpq": _library(("libpq",), ("pg_config", "--version")),
        "libxml2": _library(("libxml2-devel",), ("xml2-config", "--version")),
        "libxslt": _library(("libxslt",), ("xslt-config", "--version")),
        "openssl": _library(("openssl",), ("pkg-config", "--modversion", "openssl"), OPENSSL_DIR="{prefix}"),
        "redis": _program("redis-server"),
        "valkey": _program("valkey-server"),
        "mongodb": ToolSource(("mongodb",), extras=("mongo-tools",)),
        "cmake": _program("cmake"),
        "ffmpeg": ToolSource(("ffmpeg",)),
        "fish": _program("fish"),
        "gettext": ToolSource(("gettext", "gettext-tools"), ("msgfmt", "--version")),
        "git-lfs": _program("git-lfs"),
        "graphviz": _program("dot", "graphviz", "-V"),
        "imagemagick": ToolSource(("imagemagick",)),
        "java": ToolSource(("openjdk",), variables={"JAVA_HOME": "{prefix}/lib/jvm"}),
        "jq": _program("jq"),
        "nasm": _program("nasm"),
        "nextest": _program("cargo-nextest"),
        "ninja": _program("ninja"),
        "pandoc": _program("pandoc"),
        "poppler": _program("pdftotext", "poppler", "-v"),
        "protoc": _program("protoc", "libprotobuf"),
        "ripgrep": _program("rg", "ripgrep"),
        "rsync": _program("rsync"),
        "shellcheck": _program("shellcheck"),
        "sqlite": _program("sqlite3", "sqlite"),
        "swig": _program("swig", flag="-version"),
        "tmux": _program("tmux", flag="-V"),
        "unzip": _program("unzip", flag="-v"),
        "zip": _program("zip", flag="-v"),
        "zsh": _program("zsh"),
    }
)

_SAME_NAME = (
    *("cmake", "ffmpeg", "fish", "gettext", "git-lfs", "graphviz", "imagemagick", "jq", "nasm", "pandoc"),
    *("postgresql", "redis", "ripgrep", "rsync", "shellcheck", "swig", "tmux", "unzip", "zip", "zsh"),
)
DEBIAN_PACKAGES: Mapping[str, str] = MappingProxyType(
    {
        **{name: name for name in _SAME_NAME},
        **dict.fromkeys(("default-jdk", "default-jdk-headless", "default-jre", "default-jre-headless"), "java"),
        **dict.fromkeys(("default-mysql-client", "mariadb-client", "mysql-client", "mysql-server"), "mysql"),
        **dict.fromkeys(("default-libmysqlclient-dev", "libmariadb-dev", "libmysqlclient-dev"), "libmysql"),
        **dict.fromkeys(("libcurl4-openssl-dev", "libcurl4-gnutls-dev", "libcurl-dev"), "libcurl"),
        **dict.fromkeys(("libxslt1-dev", "libxslt-dev"), "libxslt"),
        "libssl-dev": "openssl",
        "libxml2-dev": "libxml2",
        **dict.fromkeys(("libpq-dev", "postgresql-client", "postgresql-contrib"), "postgresql"),
        **dict.fromkeys(("redis-server", "redis-tools"), "redis"),
        **dict.fromkeys(("valkey-server", "valkey-tools"), "valkey"),
        **dict.fromkeys(("bundler", "ruby", "ruby-bundler", "ruby-dev", "ruby-full"), "ruby"),
        "ninja-build": "ninja",
        "poppler-utils": "poppler",
        "protobuf-compiler": "protoc",
        "sqlite3": "sqlite",
    }
)
