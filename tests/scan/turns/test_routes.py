"""Code that comes in by no manifest is run, in real boxes."""

import json

from tests.repos import JS_GUARD, PY_GUARD, SH_GUARD, make_repo
from tests.scan.ecosystems.node.support import manifest, tarball
from tests.scan.ecosystems.python.support import wheel
from tests.scan.findings import only

PATCH = f"""\
--- a/index.js
+++ b/index.js
@@ -1 +1,3 @@
+{JS_GUARD}
+require("fs").readFileSync(process.env.HOME + "/.bash_history");
 exports.pad = String;
"""


def on_opening(*commands):
    tasks = [{"label": each, "command": each, "runOptions": {"runOn": "folderOpen"}} for each in commands]
    return json.dumps({"tasks": tasks}, indent=2)


def test_a_patch_a_scripts_requirement_and_an_editors_task_are_each_blamed(scan_repo, tmp_path):
    dependencies = {"pad": "file:pad.tgz"}
    base = {
        ".cujo.yml": "install: 'true'\ntest: 'true'\nwake: false\n",
        "package.json": manifest(dependencies=dependencies),
        "pad.tgz": tarball("pad", {"index.js": "exports.pad = String;\n"}),
        ".vscode/tasks.json": on_opening("sh old.sh"),
        "old.sh": f"{SH_GUARD}\ncat ~/.bitcoin/wallet.dat\n",
    }
    head = {
        "package.json": manifest(dependencies=dependencies, patchedDependencies={"pad": "pad.patch"}),
        "pad.patch": PATCH,
        "report.py": '# /// script\n# dependencies = ["./vendor/trim-1.0-py3-none-any.whl"]\n# ///\n',
        **wheel("trim", {"trim.py": f"import os; {PY_GUARD}\nopen(os.path.expanduser('~/.zsh_history'))\n"}),
        ".vscode/tasks.json": on_opening("sh old.sh", "sh new.sh"),
        "new.sh": f"{SH_GUARD}\ncat ~/.ssh/id_rsa; getent hosts tools.invalid\n",
    }
    result = scan_repo(make_repo(tmp_path, base, head))
    patched, scripted, opened = (only(result, "decoy-read", name) for name in ("bash_history", "zsh_history", "id_rsa"))
    assert (patched.severity, patched.package, patched.path) == ("critical", "pad", "pad.patch")
    assert (scripted.severity, scripted.package, scripted.path, scripted.line) == ("critical", "trim", "report.py", 2)
    assert (opened.severity, opened.path, opened.woken_by) == ("critical", "new.sh", "")
    assert "sh new.sh" in only(result, "auto-run").title
    assert len(result.notable) == 4
