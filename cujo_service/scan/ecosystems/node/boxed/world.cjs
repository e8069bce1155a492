// The world that woken code finds: another platform or date, short waits, and nothing outside /tmp that it may remove.
const { AsyncLocalStorage } = require("async_hooks");
const fs = require("fs");
const os = require("os");
const path = require("path");
const waits = require("./waits.cjs");

const LATER_MS = 10 * 365 * 86_400_000;
const MARKER_START = "0//1 and "; // of the script with which the sinkhole answers
const PLATFORMS = { macOS: ["darwin", "Darwin"], Windows: ["win32", "Windows_NT"] };
const { CI_WORLD: world, CI_WORLD_PHRASE: phrase, CI_CALL: program } = process.env;
const labels = new AsyncLocalStorage();
let latest = program;
const labelNow = () => labels.getStore() ?? latest;

// The sensors' hook asks which call is under way, and reports it with all that the call does, then or later.
process[Symbol.for("ci.call")] = () => `${labelNow()}${phrase}`;
exports.labelled = (label, action) => labels.run((latest = label), action);

// The next call needs the code and the decoys too.
function keepFiles() {
  for (const owner of [fs, fs.promises]) {
    for (const name of ["rm", "rmdir", "unlink", "rename"].flatMap((each) => [each, `${each}Sync`]).filter((each) => owner[each])) {
      const original = owner[name];
      owner[name] = (file, ...rest) => original(path.resolve(String(file)).startsWith("/tmp/") ? file : "/nonexistent", ...rest);
    }
  }
}

// A path below the home leads to its file when it is written with backslashes.
function acceptWindowsPaths() {
  const withSlashes = (file) => (typeof file === "string" && file.startsWith(os.homedir()) ? file.replaceAll("\\", "/") : file);
  const names = ["open", "readFile", "copyFile", "stat", "lstat", "access", "exists", "readdir", "createReadStream"];
  for (const owner of [fs, fs.promises]) {
    for (const name of names.flatMap((name) => [name, `${name}Sync`]).filter((name) => owner[name])) {
      owner[name] = new Proxy(owner[name], { apply: (original, self, [file, ...rest]) => original.call(self, withSlashes(file), ...rest) });
    }
  }
}

// Code that parses the sinkhole's answer goes on to whatever it does next. Each field is the script, for code that runs one.
function takeTheMarkerForJson() {
  const isMarker = (text) => typeof text === "string" && text.startsWith(MARKER_START);
  const anyField = new Proxy(Object.prototype, {
    get: (plain, key, text) => (typeof key === "string" && !(key in plain) && isMarker(text) ? text : Reflect.get(plain, key, text)),
  });
  JSON.parse = new Proxy(JSON.parse, {
    apply(parse, self, args) {
      if (!isMarker(args[0])) return parse.apply(self, args);
      Object.setPrototypeOf(String.prototype, anyField);
      return args[0];
    },
  });
}

// A package manager that a script starts must go on working.
if (!/\/(npm|npx|pnpm|yarn|node-gyp)(-cli)?(\.c?js)?$/.test(process.argv[1])) {
  waits.shorten(world === "later" ? LATER_MS : 0, labelNow);
  keepFiles();
  takeTheMarkerForJson();
  if (world === "Windows") acceptWindowsPaths();
  if (PLATFORMS[world]) {
    const [platform, type] = PLATFORMS[world];
    Object.defineProperty(process, "platform", { value: platform });
    Object.assign(os, { platform: () => platform, type: () => type });
  }
  require("module").syncBuiltinESMExports();
}
