// tape prints a line for each assertion. A test is one call of `test()`, and fails if any of its assertions does.
const results = require("./results.cjs");
const suspects = require("./suspects.cjs");
const tap = require("./tap.cjs");

let run, running;

function watch(test, file, parents) {
  const titles = [...parents, String(test.name)];
  let failed = false;
  const fail = (message, stack) => {
    if (!failed) run.test({ file, titles, status: "failed", message, stack });
    failed = true;
  };
  test.on("prerun", () => (running = fail));
  test.on("test", (child) => watch(child, file, titles));
  test.on("result", (result) => {
    if (result?.ok !== false || result.skip || result.todo) return;
    const { inspect } = require("util");
    const values = "expected" in result ? `\nexpected: ${inspect(result.expected)}\nactual: ${inspect(result.actual)}` : "";
    fail(result.name + values, result.error?.stack);
  });
  test.once("end", () => failed || run.test({ file, titles, status: test._skip || test._todo ? "skipped" : "passed" }));
}

tap((harness, event) => {
  if (event !== "_push" || !Array.isArray(harness.tests)) return false;
  run = results.begin();
  harness.on("_push", (test) => {
    const file = results.caller();
    if (file && !suspects.includesOutermost(file, String(test.name))) test._skip = true;
    watch(test, file, []);
  });
  harness.once("done", () => run.end());
  process.on("uncaughtExceptionMonitor", (error) => process.listenerCount("uncaughtException") || running?.(error?.message, error?.stack));
  return true;
});
