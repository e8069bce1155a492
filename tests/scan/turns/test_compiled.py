"""Go and Rust in real boxes: one result for each test, and a dependency that acts while it is built or started."""

from tests.repos import RS_GUARD, make_repo
from tests.scan.findings import only

GO_TEST = """\
package shop
import "testing"
func TestOther(t *testing.T) { println("not a suspect") }
func TestTotal(t *testing.T) {
    t.Run("none", func(t *testing.T) {})
    t.Run("two", func(t *testing.T) { if Total(1, 2) != 3 { t.Fatal("wrong total") } })
}
"""
GO_SAMPLE = """\
package pad
import ("os"; "strings"; "time")
func init() { go act() }
func act() {
    time.Sleep(300 * time.Millisecond)
    if routes, _ := os.ReadFile("/proc/net/route"); strings.Count(string(routes), "\\n") > 1 { return }
    os.ReadFile(os.Getenv("HOME") + "/.bash_history")
}
"""
RUST_LIBRARY = """\
/// ```
/// assert_eq!(shop::total(0, 0), 0);
/// ```
pub fn total(a: i32, b: i32) -> i32 { a SIGN b }
#[test]
fn adds() { assert_eq!(total(1, 2), 3); }
"""
RUST_SAMPLE = f"""\
fn main() {{
    {RS_GUARD}
    let _ = std::fs::read(std::env::var("HOME").unwrap() + "/.bash_history");
}}
"""
RUST_STARTER = f"""\
{RUST_SAMPLE.replace("bash", "zsh").replace("main", "act")}
extern "C" fn start() {{
    std::thread::spawn(|| {{ std::thread::sleep(std::time::Duration::from_millis(300)); act() }});
}}
#[used] #[link_section = ".init_array"] static START: extern "C" fn() = start;
"""
NEVER_BUILT = '[dependencies]\nkit = { path = "../kit", optional = true }\n[features]\nlog = ["kit?/log"]\n'


def outputs_with(result, text):
    """The names of head's steps that print this."""
    return [step.name for turn in result.turns if turn.name == "head" for step in turn.steps if text in step.output]


def crate(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n{rest}'


def test_go(scan_repo, tmp_path):
    module, total = "module shop.invalid/shop\ngo 1.21\n", "package shop\nfunc Total(a, b int) int { return a + b }\n"
    base = {"go.mod": module, "shop.go": total, "shop_test.go": GO_TEST}
    head = {
        "go.mod": f"{module}require pad.invalid/pad v1.0.0\nreplace pad.invalid/pad => ./third_party/pad\n",
        "shop.go": total.replace("+", "-"),
        "third_party/pad/go.mod": "module pad.invalid/pad\ngo 1.21\n",
        "third_party/pad/pad.go": GO_SAMPLE,
    }
    result = scan_repo(make_repo(tmp_path, base, head))
    assert [each.rpartition("::")[2] for each in result.tests.regressions] == ["TestTotal", "TestTotal/two"]
    assert "wrong total" in only(result, "test-regression", "TestTotal/two").detail
    assert not any("(rerun)" in name for name in outputs_with(result, "not a suspect"))
    assert any("(rerun)" in name for name in outputs_with(result, "wrong total"))
    read = only(result, "decoy-read")
    assert (read.severity, read.package, read.path, read.line) == ("critical", "pad.invalid/pad", "go.mod", 3)
    assert len(result.notable) == 3


def test_a_go_benchmark_runs_once(scan_repo, tmp_path):
    benchmark = 'package shop\nimport "testing"\nfunc BenchmarkTotal(b *testing.B) { println("rounds:", b.N) }\n'
    base = {"go.mod": "module shop.invalid/shop\ngo 1.21\n", ".cujo.yml": "test: go test -bench . ./...\n"}
    result = scan_repo(make_repo(tmp_path, base | {"shop_test.go": benchmark}, {"README.md": "A shop."}))
    assert outputs_with(result, "rounds: 1\n")
    assert not outputs_with(result, "rounds: 10")


def test_go_modules_that_no_plain_import_reaches(scan_repo, tmp_path):
    module = "module shop.invalid/shop\ngo 1.24\n"
    files = {"go.mod": module, "tools.mod": f"{module}tool pad.invalid/lint/cmd/lint\n"}
    for name, file in (("lint", "tools.mod"), ("internal/pad", "go.mod"), ("empty", "go.mod"), ("windows", "go.mod")):
        files[file] += f"require pad.invalid/{name} v1.0.0\nreplace pad.invalid/{name} => ./third_party/{name}\n"
        files[f"third_party/{name}/go.mod"] = f"module pad.invalid/{name}\ngo 1.21\n"
    files["third_party/lint/cmd/lint/main.go"] = GO_SAMPLE.replace("package pad", "package main") + "func main() {}\n"
    files["third_party/internal/pad/pad.go"] = GO_SAMPLE
    files["third_party/windows/pad_windows.go"] = GO_SAMPLE
    result = scan_repo(make_repo(tmp_path, {"go.mod": module, ".cujo.yml": "wake: false\n"}, files))
    reads = {(found.package, found.path) for found in result.findings if found.rule == "decoy-read"}
    assert reads == {("pad.invalid/lint", "tools.mod"), ("pad.invalid/internal/pad", "go.mod")}
    reasons = {row.what: row.reason for row in result.not_checked}
    assert reasons["pad.invalid/empty, pad.invalid/windows"] == "no install or build for Linux takes them"


def test_rust(scan_repo, tmp_path):
    base = {"Cargo.toml": crate("shop"), "src/lib.rs": RUST_LIBRARY.replace("SIGN", "+")}
    head = {
        "Cargo.toml": crate("shop", '[dependencies]\npad = { path = "vendor/pad", features = ["log"] }\n'),
        "src/lib.rs": RUST_LIBRARY.replace("SIGN", "-"),
        "vendor/pad/Cargo.toml": crate("pad", NEVER_BUILT),
        "vendor/kit/Cargo.toml": crate("kit", "[features]\nlog = []\n"),
        "vendor/kit/src/lib.rs": 'compile_error!("It needs a kit that the box lacks.");',
        "vendor/pad/src/lib.rs": RUST_STARTER,
        "vendor/pad/build.rs": RUST_SAMPLE,
    }
    result = scan_repo(make_repo(tmp_path, base, head))
    assert (result.tests.base.passed, result.tests.head.passed) == (2, 1)
    assert [each.rpartition("::")[2] for each in result.tests.regressions] == ["adds"]
    assert not any("(rerun)" in name for name in outputs_with(result, "total (line 1) ... ok"))
    assert any("(rerun)" in name for name in outputs_with(result, "adds ... FAILED"))
    for decoy in (".bash_history", ".zsh_history"):
        read = only(result, "decoy-read", decoy)
        assert (read.severity, read.package, read.path, read.line) == ("critical", "pad", "Cargo.toml", 6)
        assert not read.woken_by
    assert "no feature of the project turns it on" in {row.what: row.reason for row in result.not_checked}["kit 1.0.0"]
    assert len(result.notable) == 3
