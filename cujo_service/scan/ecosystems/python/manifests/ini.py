"""setup.cfg and tox.ini, as far as they share a syntax."""

import configparser
from functools import cached_property

from cujo_service.scan.ecosystems.python.manifests.declared import Lines, PipRequirement, broken


class IniFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = "\n".join(text.splitlines())
        self.problem: PipRequirement | None = None
        self.parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        try:
            self.parser.read_string(self.text)
        except (configparser.Error, AttributeError) as error:
            self.problem = broken(path, path, None, str(error))
            self.parser.clear()

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.path, self.text)

    def values(self, section: str, *keys: str) -> list[str]:
        """The lines of the first of these keys that is set."""
        value = next(filter(None, (self.parser.get(section, key, fallback="") for key in keys)), "")
        return [line.strip() for line in value.replace("\\\n", " ").splitlines() if line.strip()]
