from cujo_sensors.layout import CHECKOUT
from tests.sensors.steps import events, process_of

UNPACK = """
    mkdir -p node_modules/{own,near,@far/away}
    echo 1 | tee node_modules/{own,near,@far/away}/{index,other,third}.js
"""


def overwritten(report):
    return {(event.target.removeprefix(f"{CHECKOUT}/"), event.detail) for event in events(report, "overwrite")}


def test_a_script_that_changes_its_neighbours_in_the_step_that_unpacked_them_is_named(box):
    script = """
        echo 2 >> ../near/index.js; (cd ../@far/away && sed -i s/1/2/ other.js); rm ../../README.md
        echo 2 > index.js; echo 1 > ../near/other.js; echo made > ../near/made.mk; echo again >> ../near/made.mk
    """
    report = box.sh(f"{UNPACK} (cd node_modules/own && sh -c '{script}')", decoy_variables=True)
    assert overwritten(report) == {
        ("node_modules/near/index.js", "changed"),
        ("node_modules/@far/away/other.js", "changed"),
        ("README.md", "removed"),
    }
    assert {process_of(report, event).cwd for event in report.events} == {f"{CHECKOUT}/node_modules/own"}


def test_in_a_packages_step_any_way_of_replacing_a_file_counts_and_a_new_mode_or_link_does_not(box):
    box.sh(UNPACK)
    report = box.python(
        """
        import os
        open("/tmp/new", "w").write("2")
        os.system("cp -p /tmp/new ~/new")
        os.rename(os.path.expanduser("~/new"), "node_modules/near/index.js")
        before = os.stat("README.md")
        open("README.md", "r+").write("Six")
        os.utime("README.md", ns=(before.st_atime_ns, before.st_mtime_ns))
        os.chmod("node_modules/near/other.js", 0o755)
        os.link("node_modules/near/third.js", "node_modules/near/link.js")
        open("untracked.log", "w")
        """,
        decoy_variables=True,
        runs_packages=True,
    )
    assert overwritten(report) == {("node_modules/near/index.js", "changed"), ("README.md", "changed")}

    assert not box.sh("echo own install > README.md", decoy_variables=True).events
    assert not box.sh("cd node_modules/own; sh -c 'echo test > ../../README.md'").events
