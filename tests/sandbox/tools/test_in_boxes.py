from cujo_sandbox.tools.catalogue import DEBIAN_PACKAGES, TOOLS
from cujo_sensors.layout import HOME, SYSTEM_PYTHON
from tests.sandbox.helpers import python, shell

EXTENSION = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "native"};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
"""
BUILD = f"""
import os, subprocess, sys, sysconfig
flags = sysconfig.get_config_vars("LDSHARED", "CFLAGS")
subprocess.check_call(" ".join(flags) + f" -I{{sysconfig.get_path('include')}} /tmp/native.c -o native.so", shell=True)
import native
print(sys.version.split()[0])
open("{HOME}/.aws/credentials")
"""


def on_path(tool):
    return {"PATH": ":".join([*tool.path, "${PATH}"]), **tool.variables}


def test_the_oldest_python_builds_an_extension_under_the_hook(sandbox, code):
    version = next(each for each in sandbox.tools.obtainable("python") if each.startswith("3.8."))
    tool = sandbox.tools.get("python", version)
    with sandbox.turn(code, run_id="tools", tools=[tool]) as turn:
        built = turn.run(python(BUILD, env=on_path(tool), files={"/tmp/native.c": EXTENSION}))
        imported = turn.run(shell("python -v -c 'import json' 2>&1 | grep -c stale", env=on_path(tool)))
        others = turn.run(shell(f"python3 -V; {SYSTEM_PYTHON} -V; touch {tool.path[0]}/x"))
    assert built.output.strip() == version
    assert any(event.kind == "decoy" and event.stack for event in built.events)
    assert imported.output.strip() == "0"
    assert others.output.count("Python 3.1") == 2
    assert "Read-only file system" in others.output


def test_a_box_s_own_tools_have_the_versions_that_they_are_listed_with(sandbox, code):
    tools = [tool for name in ("python", "node") for tool in sandbox.tools.at_hand(name) if not tool.stored]
    assert {tool.name for tool in tools} == {"python", "node"}
    with sandbox.turn(code, run_id="tools", tools=tools) as turn:
        for tool in tools:
            assert turn.run(shell(f"{tool.name} --version", env=on_path(tool))).output.strip().endswith(tool.version)


def test_a_service_s_name_is_the_box_itself(sandbox, code):
    source = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 8123), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
urllib.request.urlopen("http://search:8123/")
"""
    with sandbox.turn(code, run_id="names", host_names=["Search"]) as turn:
        reports = [turn.run(python(source, proxy_variables=setting)) for setting in (True, False)]
    assert [(report.exit_code, report.events, report.gateway) for report in reports] == [(0, (), ())] * 2


def test_every_debian_package_stands_for_a_tool():
    assert set(DEBIAN_PACKAGES.values()) <= set(TOOLS)
