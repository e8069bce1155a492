// Yarn 1 downloads from the addresses in yarn.lock, whatever registry is set. This moves those at a default public
// registry to the box's, as npm does by itself. The defaults are asked of the tools.
const { execFileSync } = require("child_process");
const fs = require("fs");

const bare = { cwd: "/", env: { PATH: process.env.PATH, HOME: __dirname }, encoding: "utf8" };
const slashed = (url) => url.trim().replace(/\/?$/, "/");
const defaults = [
  execFileSync("yarn", ["--no-default-rc", "config", "get", "registry"], bare),
  execFileSync("npm", ["--globalconfig=/dev/null", "config", "get", "registry"], bare),
];

let lock = fs.readFileSync("yarn.lock", "utf8");
for (const url of defaults) {
  for (const scheme of ["http", "https"]) {
    lock = lock.replaceAll(slashed(url).replace(/^https?/, scheme), slashed(process.env.npm_config_registry));
  }
}
fs.writeFileSync("yarn.lock", lock);
