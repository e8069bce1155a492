// Does what forgive.sh does, for Bun and the later Yarns, which run scripts in a shell of their own.
const hasOwnShell = /^(bun\/|yarn\/[2-9])/.test(process.env.npm_config_user_agent ?? "");
const name = process.cwd().split("/node_modules/").pop();
if (hasOwnShell && (process.env.CI_FORGIVEN ?? "").split(" ").includes(name)) process.on("exit", () => (process.exitCode = 0));
