"""Node projects and npm packages."""

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.descriptor import Dependencies, Ecosystem, Projects, RegistrySetting
from cujo_service.scan.ecosystems.node import credentials, discovery
from cujo_service.scan.ecosystems.node.job_support import JOB_SUPPORT
from cujo_service.scan.ecosystems.node.locks.mismatches import mismatches, swaps
from cujo_service.scan.ecosystems.node.one_package import ONE_PACKAGE
from cujo_service.scan.ecosystems.node.scripts import FETCHER, forgiving
from cujo_service.scan.ecosystems.node.waking import PACKAGE_ENDINGS, NodeLanguage
from cujo_service.scan.ecosystems.node.warm_cache import locked_checksums
from cujo_service.scan.model.traits import Traits

_LANGUAGE = NodeLanguage()

NODE = Ecosystem(
    name="npm",
    title="JavaScript",
    sources=(*PACKAGE_ENDINGS, ".jsx", ".ts", ".cts", ".mts", ".tsx"),
    manifests=(
        r"(^|/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|(yarn|bun)\.lock"
        r"|\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml)$"
    ),
    unread_manifests=r"(^|/)(bun\.lockb|deno\.(lock|jsonc?))$",
    registry_settings=(
        RegistrySetting(
            r"(^|/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmrc|pnpm-workspace\.yaml|\.?bunfig\.toml)$",
            r"registr|install\.scopes",
        ),
    ),
    registry_variables=r"NPM_CONFIG_REGISTRY|YARN_(NPM_)?REGISTRY|(^|\s)--registry(?![\w-])|registry-url",
    install_commands=("npm install", "npm i", "npm add", "pnpm add", "yarn add", "yarn global add", "bun add"),
    run_commands=("npx", "pnpx", "pnpm dlx", "yarn dlx", "bunx"),
    loader_variables=("NODE_", "NPM_", "YARN_", "PNPM_", "BUN_"),
    traits=Traits(
        package_at=discovery.package_at,
        package_folder=rf"{CHECKOUT}/(?:.*/)?node_modules/(?:@[^/]+/)?[^/.@][^/]*",
        credentials=(credentials.TOKEN,),
        credential_readers=credentials.READERS,
        installers=credentials.MANAGERS,
        downloads_with=((FETCHER,),),
        interpreter="node",
        interpreter_options=("-r", "--require", "--import", "--loader"),
        stack_endings=("",),
        hook_managers=("husky", "lefthook", "simple-git-hooks", "yorkie"),
        noted_hosts=(
            "nodejs.org",
            "unofficial-builds.nodejs.org",
            "cdn.playwright.dev",
            "playwright.download.prss.microsoft.com",
            "playwright.azureedge.net",
            "download.cypress.io",
            "cdn.cypress.io",
            "googlechromelabs.github.io",
            "binaries.prisma.sh",
            "checkpoint.prisma.io",
            "downloads.sentry-cdn.com",
            "fastdl.mongodb.org",
            "telemetry.nextjs.org",
            "telemetry.vercel.com",
            "telemetry.nuxt.com",
            "telemetry.astro.build",
            "analytics.gatsbyjs.com",
            "scarf.sh",
        ),
    ),
    jobs=JOB_SUPPORT,
    projects=Projects(
        discovery.find_project,
        discovery.needed_tools,
        discovery.role,
        discovery.dependents,
        forgiving=forgiving,
        checksums=locked_checksums,
    ),
    dependencies=Dependencies(
        discovery.dependency_folders,
        discovery.resolve,
        discovery.reads,
        mismatches,
        swaps=swaps,
    ),
    coverage=_LANGUAGE,
    waking=_LANGUAGE,
    one_package=ONE_PACKAGE,
)
