// Narrows a rerun to the tests that Cujo suspects, however the script reaches its runner.
const fs = require("fs");
const path = require("path");

const list = process.env.CI_TEST_ONLY;
// An id without a title stands for its whole file. A number in brackets tells namesakes apart.
const suspects = (list ? fs.readFileSync(list, "utf8").split("\n").filter(Boolean) : []).map((id) => {
  const [file, ...titles] = id.split("::");
  return { file: path.basename(file), title: titles.pop()?.replace(/\[\d+\]$/, "") };
});
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const isGiven = (pattern) => process.argv.some((argument) => pattern.test(argument));

exports.includesFile = (file) => !list || suspects.some((suspect) => suspect.file === path.basename(file));

exports.includesTest = (file, title) =>
  !list || suspects.some((suspect) => suspect.file === path.basename(file) && (!suspect.title || title.includes(suspect.title)));

// For Jest, which takes a file as a pattern, and Vitest, which takes it as text.
exports.filters = ({ arePatterns }) => {
  if (!list) return [];
  const files = new Set(suspects.map(({ file }) => (arePatterns ? `/${escaped(file)}` : file.replace(/^-+/, ""))));
  const byTitle = suspects.every(({ title }) => title) && !isGiven(/^(-t|--test-?name-?pattern)(=|$)/i);
  return [
    ...files,
    ...(byTitle ? [`--testNamePattern=(${suspects.map(({ title }) => escaped(title)).join("|")})`] : []),
    ...(isGiven(/^--pass-?with-?no-?tests/i) ? [] : ["--passWithNoTests"]),
  ];
};
