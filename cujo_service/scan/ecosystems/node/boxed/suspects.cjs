// Narrows a rerun to the tests that Cujo suspects, however the script reaches its runner.
const fs = require("fs");
const path = require("path");

const list = process.env.CI_TEST_ONLY;
// An id without a title stands for its whole file. A number in brackets tells namesakes apart.
const suspects = (list ? fs.readFileSync(list, "utf8").split("\n").filter(Boolean) : []).map((id) => {
  const [file, ...titles] = id.split("::");
  const [outermost, title] = [titles[0], titles.at(-1)].map((text) => text?.replace(/\[\d+\]$/, ""));
  return { file: path.basename(file), outermost, title };
});
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const isGiven = (pattern) => process.argv.some((argument) => pattern.test(argument));

exports.includesFile = (file) => !list || suspects.some((suspect) => suspect.file === path.basename(file));

exports.includesTest = (file, title) =>
  !list || suspects.some((suspect) => suspect.file === path.basename(file) && (!suspect.title || title.includes(suspect.title)));

// For a test that may hold others, which are known only once it runs.
exports.includesOutermost = (file, title) =>
  !list || suspects.some((suspect) => suspect.file === path.basename(file) && (!suspect.outermost || title.includes(suspect.outermost)));

// AVA adds the files that it is given to those of the script, so only titles narrow it.
exports.matches = () => (suspects.every(({ title }) => title) ? suspects.map(({ title }) => `--match=*${title}`) : []);

exports.titlePattern = () =>
  list && suspects.every(({ title }) => title) ? `(${suspects.map(({ title }) => escaped(title)).join("|")})` : undefined;

// For Jest, which takes a file as a pattern, and Vitest, which takes it as text.
exports.filters = ({ arePatterns }) => {
  if (!list) return [];
  const files = new Set(suspects.map(({ file }) => (arePatterns ? `/${escaped(file)}` : file.replace(/^-+/, ""))));
  const byTitle = exports.titlePattern() && !isGiven(/^(-t|--test-?name-?pattern)(=|$)/i);
  return [
    ...files,
    ...(byTitle ? [`--testNamePattern=${exports.titlePattern()}`] : []),
    ...(isGiven(/^--pass-?with-?no-?tests/i) ? [] : ["--passWithNoTests"]),
  ];
};
