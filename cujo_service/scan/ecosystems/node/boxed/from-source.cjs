// These two installers would download a native addon from a code host, which a box refuses, and only then compile it.
// The setting is theirs alone, because others take it to mean that the binaries in their own package will not do.
if (/\/(node-pre-gyp|prebuild-install(\/bin\.js)?)$/.test(process.argv[1])) process.env.npm_config_build_from_source = "true";
