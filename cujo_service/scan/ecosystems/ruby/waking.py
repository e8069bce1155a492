"""Measures and wakes Ruby: the repository's own, and that of changed gems."""

import re
from collections.abc import Sequence

from cujo_sensors.layout import CHECKOUT, SYSTEM_PYTHON
from cujo_service.scan.ecosystems.descriptor import LineCoverage
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.ecosystems.ruby.scripts import HELPERS, PRELOADED, helpers
from cujo_service.scan.ecosystems.waking import Driver, boxed_program

_NO_CODE = re.compile(r"\s*((end|else|begin|ensure|rescue)\b[^\w#]*|[^\w#]*)(#.*)?", re.DOTALL)


class RubyLanguage(LineCoverage):
    def statements(self, text: str) -> dict[int, range] | None:
        """By the look of each line. For a file that the tests load, the tracer then says which of these are code."""
        statements = {}
        is_prose = False
        for number, line in enumerate(text.split("\n"), start=1):
            if line.rstrip() == "__END__":
                break
            is_prose = is_prose or line.startswith("=begin")
            if not is_prose and not _NO_CODE.fullmatch(line[:200]):
                statements[number] = range(number, number + 1)
            is_prose = is_prose and not line.startswith("=end")
        return statements

    def tracer(self, folder: str, paths: Sequence[str]) -> Shell:
        [source] = helpers("coverage.rb").values()
        targets = "\0".join(f"{CHECKOUT}/{path}" for path in paths)
        files = {f"{folder}/coverage.rb": source, f"{folder}/targets": targets}
        return Shell({"RUBYOPT": f"${{RUBYOPT}} -r{folder}/coverage.rb"}, files)

    def driver(self) -> Driver:
        start, files = boxed_program("ruby.boxed.start")
        files |= helpers(*PRELOADED, "wake.rb", "wake_task.rb", "made_up.rb", "world.rb")
        command = (SYSTEM_PYTHON, "-I", "-S", start, f"{HELPERS}/wake.rb")
        return Driver(command, files, files_a_task=50, inherited=("PATH", "BUNDLE_GEMFILE"))
