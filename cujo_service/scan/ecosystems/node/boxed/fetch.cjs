// Unpacks exactly the pinned packages of a plan, and all that they need, into ./node_modules. It runs no scripts.
// A package manager would give up on all of them for one bad entry. The downloads are left to npm's own libraries.
const fs = require("fs");
const { createRequire } = require("module");
const path = require("path");

const [npm, planFile, reportFile] = process.argv.slice(2);
const fromNpm = createRequire(fs.realpathSync(npm));
const pacote = fromNpm("pacote");
const { checkPlatform } = fromNpm("npm-install-checks");

const PARALLEL = 12;
const { checkout, nodes, wanted, scopes } = JSON.parse(fs.readFileSync(planFile, "utf8"));
const registry = process.env.npm_config_registry;
const options = { registry, cache: path.join(__dirname, "cache"), fetchRetries: 2, fetchRetryMintimeout: 500, fetchRetryMaxtimeout: 2000 };
const top = path.resolve("node_modules");
const report = {};

// The first version of each name is where Node and install scripts expect it. Dependents link to the others.
const firstOfName = new Map();
for (const [key, node] of Object.entries(nodes)) if (!node.inside && !firstOfName.has(node.name)) firstOfName.set(node.name, key);

function folderOf(key) {
  const { name, inside } = nodes[key];
  if (inside) return path.join(folderOf(inside), "node_modules", name);
  return firstOfName.get(name) === key ? path.join(top, name) : path.join(top, ".versions", key, "node_modules", name);
}

function forThisPlatform(manifest) {
  try {
    checkPlatform(manifest);
    return true;
  } catch {
    return false;
  }
}

async function download({ name, version, url, integrity, registry_file }, folder) {
  // A git dependency is packed before it is unpacked, and packing needs the larger library.
  const Arborist = /^(git|github|gitlab|bitbucket)[+:]/.test(url) ? fromNpm("@npmcli/arborist") : undefined;
  const extract = (from) => pacote.extract(from, folder, { ...options, Arborist, integrity: integrity || undefined });
  if (url.startsWith("file:")) {
    const local = path.join(checkout, url.slice("file:".length));
    if (fs.statSync(local).isDirectory()) return fs.cpSync(local, folder, { recursive: true });
    return pacote.extract(`file:${local}`, folder, options);
  }
  if (url && !(registry_file && integrity)) return extract(url);
  // With a hash to check, the box's registry serves as well as the one that the lock file names.
  const base = (scopes[name.split("/")[0]] ?? registry).replace(/\/$/, "");
  return extract(`${base}/${name}/-/${name.split("/").pop()}-${version}.tgz`).catch((error) => {
    if (url && !url.startsWith(base) && ["E404", "EINTEGRITY"].includes(error.code)) return extract(url);
    throw error;
  });
}

function scriptsOf(manifest, folder, local) {
  const scripts = manifest.scripts ?? {};
  const gyp = !scripts.install && !scripts.preinstall && manifest.gypfile !== false && fs.existsSync(path.join(folder, "binding.gyp"));
  const events = ["preinstall", "install", "postinstall", ...(local ? ["prepare"] : [])];
  return [...(gyp ? ["node-gyp"] : []), ...events.filter((event) => scripts[event])];
}

function link(target, at) {
  try {
    fs.mkdirSync(path.dirname(at), { recursive: true });
    fs.symlinkSync(target, at);
  } catch {
    // The package ships its own, or another has taken the name.
  }
}

function linkCommands({ name, bin }, folder) {
  const targets = new Set();
  for (const [command, file] of Object.entries(typeof bin === "string" ? { [name]: bin } : (bin ?? {}))) {
    const target = path.join(folder, path.join("/", String(file)));
    if (fs.existsSync(target)) fs.chmodSync(target, 0o755);
    link(target, path.join(top, ".bin", path.basename(command)));
    targets.add(target);
  }
  return [...targets];
}

async function install(key) {
  const node = nodes[key];
  const folder = folderOf(key);
  if (node.problem) return { error: node.problem };
  if (!node.anywhere && !forThisPlatform(node.platform)) return { other_platform: true };
  if (node.inside) await need(node.inside);
  else {
    fs.rmSync(folder, { recursive: true, force: true });
    await limited(() => download(node, folder));
  }
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8").replace(/^\uFEFF/, ""));
  if (!node.anywhere && !forThisPlatform(manifest)) return { other_platform: true };
  const peers = Object.keys(manifest.peerDependencies ?? {}).filter((name) => firstOfName.has(name));
  const edges = { ...Object.fromEntries(peers.map((name) => [name, firstOfName.get(name)])), ...node.edges };
  for (const [alias, child] of Object.entries(edges)) {
    if (folderOf(child) !== path.join(top, alias) && !nodes[child].inside) link(folderOf(child), path.join(folder, "node_modules", alias));
    need(child);
  }
  const commands = linkCommands({ name: node.name, bin: manifest.bin }, folder);
  const local = node.url.startsWith("file:") && fs.statSync(path.join(checkout, node.url.slice("file:".length))).isDirectory();
  return { folder, commands, scripts: scriptsOf(manifest, folder, local), conditional: Boolean(manifest.exports) };
}

const lanes = Array.from({ length: PARALLEL }, () => Promise.resolve());
function limited(job) {
  const done = lanes.shift().then(job);
  lanes.push(done.catch(() => {}));
  return done;
}

const started = new Map();
function need(key) {
  if (!started.has(key)) {
    const installed = Promise.resolve(key).then(install);
    started.set(key, installed.catch((error) => ({ error: String(error.message).slice(0, 500) })).then((row) => (report[key] = row)));
  }
  return started.get(key);
}

wanted.forEach(need);
process.on("SIGTERM", () => process.exit());
process.on("exit", () => fs.writeFileSync(reportFile, JSON.stringify({ finished: Date.now() / 1000, packages: report })));
