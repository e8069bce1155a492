// One run of a test runner, written as JSON lines as it goes, so that a crash loses nothing. results.py reads them.
const fs = require("fs");
const path = require("path");

// Tests may replace these.
const { appendFileSync, mkdirSync } = fs;
const { stringify } = JSON;
const MAX_TEXT = 4000;

exports.begin = () => {
  const folder = path.join(__dirname, "results");
  const file = path.join(folder, `${process.hrtime.bigint()}-${process.pid}.jsonl`);
  const write = (row) => appendFileSync(file, stringify(row) + "\n");
  const record = (kind) => (row) =>
    write({ ...row, kind, message: String(row.message ?? "").slice(0, MAX_TEXT), stack: String(row.stack ?? "").slice(-MAX_TEXT) });
  mkdirSync(folder, { recursive: true });
  write({ kind: "begin" });
  // A runner that a test starts on its own fixtures is not the project's.
  process.env.CI_TEST_RUNNER = process.pid;
  return { test: record("test"), unloadable: record("unloadable"), end: () => write({ kind: "end" }) };
};
