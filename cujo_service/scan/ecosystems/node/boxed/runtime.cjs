// Prints Node's version, and fails if it is outside the range given. npm's own library reads the range.
const [npm, range] = process.argv.slice(2);
const semver = require("module").createRequire(require("fs").realpathSync(npm))("semver");

console.log(process.versions.node);
process.exitCode = semver.validRange(range) && !semver.satisfies(process.versions.node, range) ? 3 : 0;
