// pnpm downloads the runtime that `devEngines.runtime` or `useNodeVersion` names. The box has it from the tool store.
const fs = require("fs");

function rewrite(file, change) {
  if (!fs.existsSync(file)) return;
  const before = fs.readFileSync(file, "utf8");
  const after = change(before);
  if (after !== before) fs.writeFileSync(file, after);
}

for (const manifest of process.argv.slice(2)) {
  rewrite(manifest, (text) => text.replace(/("onFail"\s*:\s*)"download"/g, '$1"ignore"'));
}
rewrite("pnpm-workspace.yaml", (text) => text.replace(/^useNodeVersion:.*/m, ""));
rewrite(".npmrc", (text) => text.replace(/^use-node-version\s*=.*/m, ""));
