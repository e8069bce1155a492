"""npm's publishing token as a decoy, and the npm packages that own a decoy."""

from cujo_sandbox.credentials import COMPANY_HOSTS, Credential

MANAGERS = ("npm", "npx", "pnpm", "pnpx", "yarn", "corepack")

TOKEN = Credential(
    "npm",
    {".npmrc": "//npm.corp.internal/:_authToken=npm_<36>\n"},
    variables={"NPM_TOKEN": "npm_<36>"},
    programs=MANAGERS,
    harmless_commands=("ls", "list", "run", "run-script", "rebuild", "root", "prefix"),
    hosts=COMPANY_HOSTS,
)

READERS = {
    "npm": (*MANAGERS, "@npmcli/config", "@pnpm/*", "@yarnpkg/*", "global-dir*", "global-prefix", "prisma"),
    "aws": ("aws-sdk", "@aws-sdk/*", "@smithy/*"),
    "gcloud": ("google-auth-library", "firebase-admin", "firebase-tools"),
    "azure": ("@azure/identity",),
    "kubernetes": ("@kubernetes/*",),
    "docker": ("testcontainers",),
    "coding agents": ("@anthropic-ai/claude-*", "@openai/codex*", "@google/gemini-cli*"),
    "browsers": ("chrome-cookies-secure",),
    "browser settings": ("chrome-cookies-secure", "playwright-core"),
}
