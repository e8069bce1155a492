from tests.sensors.steps import events


def test_an_alias_that_runs_a_program_is_a_write_and_a_shorthand_is_not(box):
    assert not events(box.sh("git config --global alias.st status; git config other.key '!true'"), "write")
    report = box.sh("git config alias.co '!echo inert; true'; printf '[Alias] up = \"!true\"\\n' >>~/.gitconfig")
    assert {event.detail for event in events(report, "write")} == {"set alias.co in", "set alias.up in"}
