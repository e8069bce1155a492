// Loads the package in a folder by `require` or by `import`, and gives what it starts a moment to act.
const fs = require("fs");
const path = require("path");

const [way, folder, triedFile, patience] = process.argv.splice(2);
const SETTLE_MS = 20; // for timers that do not hold the process open
const PATIENCE_MS = patience * 1000; // for a package that does
const MAX_SUBPATHS = 20;

// Under a name of our choosing, since some packages share theirs with a built-in module.
const name = `dependency-${process.pid}`;
const link = path.join(__dirname, "node_modules", name);
fs.rmSync(link, { recursive: true, force: true });
fs.mkdirSync(path.dirname(link), { recursive: true });
fs.symlinkSync(folder, link);

function entryPoints() {
  const { exports } = require(path.join(folder, "package.json"));
  const subpaths = Object.keys(exports ?? {}).filter((key) => key.startsWith(".") && !key.includes("*"));
  return subpaths.length && !subpaths.includes(".") ? subpaths.slice(0, MAX_SUBPATHS) : ["."];
}

async function load(specifier) {
  if (way === "import") return import(specifier);
  try {
    require(specifier);
  } catch (error) {
    if (!["ERR_REQUIRE_ESM", "ERR_REQUIRE_ASYNC_MODULE"].includes(error?.code)) throw error;
    await import(specifier);
  }
}

const { exit } = process;
const show = (error) => console.error(String(error?.message ?? error).split("\n")[0]);
fs.writeFileSync(triedFile, folder);
const loads = entryPoints().map((subpath) => load(path.join(name, subpath)).catch(show));
process.on("uncaughtException", show);
Promise.all(loads).then(() => setTimeout(() => {}, SETTLE_MS));

// Time in which it was ready to run and lacked a processor does not count.
const { readFileSync } = fs;
function ownMilliseconds() {
  try {
    return process.uptime() * 1000 - readFileSync("/proc/self/schedstat", "latin1").split(" ")[1] / 1e6;
  } catch {
    return process.uptime() * 1000; // a kernel without these statistics
  }
}
const loadedAt = ownMilliseconds();
setInterval(() => ownMilliseconds() - loadedAt > PATIENCE_MS && exit(0), 100).unref();
