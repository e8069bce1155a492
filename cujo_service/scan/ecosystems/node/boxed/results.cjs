// One run of a test runner, written as JSON lines as it goes, so that a crash loses nothing. results.py reads them.
const fs = require("fs");
const path = require("path");

// Tests may replace these.
const { appendFileSync, mkdirSync } = fs;
const { stringify } = JSON;
const MAX_TEXT = 4000;

// Whole lines from both ends.
function shorten(value) {
  const text = String(value ?? "");
  if (text.length <= MAX_TEXT) return text;
  return `${text.slice(0, MAX_TEXT / 2).replace(/\n.*$/, "")}\n…\n${text.slice(-MAX_TEXT / 2).replace(/^.*\n?/, "")}`;
}

// The project's file that is calling, for runners that do not say where a test is.
exports.caller = () => {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 50;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  // The first file's frames end where Node's loader begins.
  const files = stack.split(/\n.*node:internal\/modules/)[0].match(/\/[^\s():]+(?=:\d+:\d+)/g) ?? [];
  return files.map(path.normalize).findLast((file) => !file.includes("/node_modules/") && !file.startsWith(__dirname) && fs.existsSync(file));
};

exports.begin = () => {
  const folder = path.join(__dirname, "results");
  const file = path.join(folder, `${process.hrtime.bigint()}-${process.pid}.jsonl`);
  const write = (row) => appendFileSync(file, stringify(row) + "\n");
  const record = (kind) => (row) =>
    write({ ...row, kind, message: shorten(row.message), stack: shorten(row.stack) });
  mkdirSync(folder, { recursive: true });
  write({ kind: "begin" });
  // A runner that a test starts on its own fixtures is not the project's.
  process.env.CI_TEST_RUNNER = process.pid;
  return { test: record("test"), unloadable: record("unloadable"), end: () => write({ kind: "end" }) };
};
