# Writes a `node` into the folder $1 that restores NODE_OPTIONS, which a script such as `NODE_OPTIONS=--x jest` replaces.
mkdir -p "$1"
[ -e "$1/node" ] || {
  real=$(command -v node) || exit 127
  cat > "$1/node" <<END
#!/bin/sh
case \$NODE_OPTIONS in *"\$CI_NODE_OPTIONS"*) ;; *) export NODE_OPTIONS="\$CI_NODE_OPTIONS \$NODE_OPTIONS" ;; esac
case " \$* " in *" --test-randomize "*) for word; do shift; [ "\$word" = --test-randomize ] || set -- "\$@" "\$word"; done ;; esac
exec "$real" "\$@"
END
  chmod +x "$1/node"
}
