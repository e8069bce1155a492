// uvu has no reporters or events. It queues each suite by binding its runner to it, and that is where we see the tests.
const results = require("./results.cjs");
const suspects = require("./suspects.cjs");

let run;
const waiting = new Set();

function watch(suite, name) {
  run ??= results.begin();
  const file = results.caller();
  if (file) suite.tests = suite.tests.filter((test) => suspects.includesTest(file, String(test.name)));
  for (const test of suite.only.length ? suite.only : suite.tests) {
    const { handler } = test;
    const row = { file, titles: [name, test.name].filter(Boolean).map(String) };
    waiting.add(row);
    test.handler = async (...args) => {
      try {
        await handler(...args);
        run.test({ ...row, status: "passed" });
      } catch (error) {
        run.test({ ...row, status: "failed", message: [error?.message, error?.details].filter(Boolean).join("\n"), stack: error?.stack });
        throw error;
      } finally {
        waiting.delete(row);
      }
    };
  }
}

Function.prototype.bind = new Proxy(Function.prototype.bind, {
  apply(bind, target, args) {
    if (target.name === "runner" && Array.isArray(args[1]?.tests) && Array.isArray(args[1].only)) watch(args[1], args[2]);
    return Reflect.apply(bind, target, args);
  },
});

process.on("exit", (code) => {
  // After a failed hook, the rest are broken. An exit that claims success leaves the run without an end.
  if (code) for (const row of waiting) run.test({ ...row, status: "failed", message: "The test did not run." });
  if (code || !waiting.size) run?.end();
});
