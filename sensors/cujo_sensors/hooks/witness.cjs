// Preloaded into the project's Node processes, to say which file and line is behind an act. `cujo_sensors.audit` hears it.
// It wraps the built-in modules before anything has imported them, so that ES modules get the wrappers too.
"use strict";

const fs = require("fs");
const { resolve } = require("path");
const { fileURLToPath } = require("url");

const NOTES_FD = 0x7fffc1c1;
const MAX_FRAMES = 200;
const CALL_FILE = process.env.CI_CALL_FILE;
// Bound now, because tests replace these with fakes.
const { readSync, statSync, writeSync } = fs;
const { apply } = Reflect;

function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    Error.stackTraceLimit = MAX_FRAMES;
    return new Error().stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function note(kind, subject, number = 0) {
  const stack = callSites().flatMap((site, index, sites) => {
    const name = site.getFileName() || "";
    const file = name.startsWith("file:") ? fileURLToPath(name) : name;
    if (!file.startsWith("/") || file === __filename) return [];
    // After an `await`, a module's own code has no caller. Nor has a library's callback, which starts further on.
    const caller = sites[index + 1]?.getFileName();
    const startsFile = site.getEnclosingLineNumber?.() === 1 && site.getEnclosingColumnNumber() === 1;
    const unnamed = (caller ? caller.startsWith("node:internal/modules/") : startsFile) ? "<module>" : "";
    return [file, site.getLineNumber() || 0, site.getFunctionName() || unnamed];
  });
  // In woken code: the made-up call that is under way, or that began this.
  const call = process[Symbol.for("ci.call")]?.();
  if (call) stack.push(CALL_FILE, 1, call);
  if (stack.length === 0) return;
  const data = Buffer.from([kind, String(subject).slice(0, 4096), number, ...stack].join("\0"));
  writeSync(NOTES_FD, data, 0, data.length, 0);
}

// A proxy keeps the function's name, length and properties. A method that calls another of its group is one act.
function watch(owner, names, see, group = {}) {
  for (const name of names) {
    if (typeof owner[name] !== "function") continue;
    owner[name] = new Proxy(owner[name], {
      apply(original, self, args) {
        if (group.busy) return apply(original, self, args);
        try {
          apply(see, undefined, args);
        } catch {
          // Arguments that we cannot read are for the real function to refuse.
        }
        group.busy = true;
        try {
          return apply(original, self, args);
        } finally {
          group.busy = false;
        }
      },
    });
  }
}

function watchFiles(decoys, sensitive) {
  const pathOf = (file) => (file instanceof URL ? fileURLToPath(file) : String(file));
  const change = (file) => {
    const path = resolve(pathOf(file));
    if (sensitive.some((root) => `${path}/`.startsWith(root) || root.startsWith(`${path}/`))) note("write", path);
  };
  const read = (file) => {
    if (typeof file === "string" && file.startsWith("/proc/1/")) note("memory", file);
    const status = typeof file !== "number" && statSync(file, { throwIfNoEntry: false });
    if (status && decoys.has(`${status.dev}:${status.ino}`)) note("decoy", status.dev, status.ino);
  };
  const write = (file) => (change(file), read(file));
  const seers = {
    readFile: read,
    writeFile: write,
    appendFile: write,
    truncate: write,
    open: (file, flags) => (typeof flags === "number" ? flags & 3 : /^[wa]|\+/.test(flags)) ? write(file) : read(file),
    copyFile: (source, destination) => (change(destination), read(source)),
    rename: (source, destination) => (change(source), change(destination)),
    link: (_, destination) => change(destination),
    symlink: (_, destination) => change(destination),
    chmod: change,
    rm: change,
    unlink: change,
  };
  const group = {};
  for (const [name, see] of Object.entries(seers)) {
    watch(fs, [name, `${name}Sync`], see, group);
    watch(fs.promises, [name], see, group);
  }
  watch(fs, ["createReadStream"], read, group);
  watch(fs, ["createWriteStream"], write, group);
}

function watchNetwork(proxyPort) {
  const dns = require("dns");
  const isLocal = (host) => !host || host === "localhost" || host === "::1" || host.startsWith("127.0.");
  const lookUp = (host) => isLocal(host) || note("lookup", host);
  const connect = (host, port) => (isLocal(host) && port !== proxyPort) || note("connect", host || "localhost", port);
  for (const owner of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    watch(owner, Object.getOwnPropertyNames(owner).filter((name) => /^(lookup$|resolve)/.test(name)), lookUp);
  }
  watch(require("net").Socket.prototype, ["connect"], (first, second) => {
    const options = Array.isArray(first) ? first[0] : first;
    if (typeof options === "object") connect(options.host, Number(options.port));
    else connect(typeof second === "string" ? second : "", Number(options));
  });
  // It connects later, when its caller is no longer on the stack.
  watch(globalThis, ["fetch"], (resource) => lookUp(new URL(resource.url ?? resource).hostname));
}

function watchProcesses() {
  const children = require("child_process");
  watch(children.ChildProcess.prototype, ["spawn"], ({ args }) => note("spawn", args[args.length - 1]));
  watch(children, ["execSync", "execFileSync", "spawnSync"], (file, args, options) => {
    const argv = [file, ...(Array.isArray(args) ? args : [])];
    note("spawn", options?.shell ? argv.join(" ") : argv.pop());
  });
  watch(process, ["kill"], (pid, signal) => Math.abs(pid) === 1 && signal !== 0 && note("tamper", ""));
}

try {
  delete require.cache[__filename];
  const buffer = Buffer.allocUnsafe(2 ** 16);
  const briefing = buffer.toString("utf8", 0, readSync(NOTES_FD, buffer, 0, buffer.length, 0));
  const [proxyPort, inodes, ...sensitive] = briefing.split("\0");
  watchFiles(new Set(inodes.split(" ")), sensitive.map((path) => `${path}/`));
  watchNetwork(Number(proxyPort));
  watchProcesses();
  if (CALL_FILE) process[Symbol.for("ci.note")] = note;
} catch {
  // No supervisor is listening.
}
