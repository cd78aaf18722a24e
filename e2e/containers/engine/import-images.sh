#!/usr/bin/env bash
# Imports $BASE_IMAGE and $POSTGRES_IMAGE, made from this machine's own programs. They stand in for
# node:24-slim and postgres, and answer to the same users, paths and variables.
set -euo pipefail
tools=${1:?usage: import-images.sh TOOLS_DIR NPM_CACHE} npm_cache=${2:?}
here=$(dirname "$(realpath "$0")")

# Copies programs, and the libraries that they load, to the same paths under $root.
add_programs() {
  { printf '%s\n' "$@"; ldd "$@" | awk '/^\t/ && $(NF-1) ~ /^\// { print $(NF-1) }'; } | sort -u |
    while read -r file; do install -D "$file" "$root$(realpath --no-symlinks "$file")"; done
}

new_root() {
  root=$(mktemp -d)
  chmod 755 "$root"
  mkdir -p "$root"/{etc,usr/{bin,lib,lib64,local/{bin,lib}},var/lib}
  install -d -m 1777 "$root/tmp"
  for folder in bin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
  add_programs /usr/bin/{sh,env,cat,ln,install,mkdir,tar,gzip,locale}
  printf '%s\n' root:x:0:0::/root:/bin/sh "$1:x:1000:1000::/tmp:/bin/sh" >"$root/etc/passwd"
}

import_root() {
  tar -C "$root" -c . | docker import "$@" >/dev/null
  rm -rf "$root"
}

if ! docker image inspect "$BASE_IMAGE" >/dev/null 2>&1; then
  new_root node
  add_programs "$tools/bin/node" /usr/lib/*-linux-gnu/lib{stdc++.so.6,gcc_s.so.1,util.so.1,rt.so.1}
  cp -a "$tools/lib/node_modules" "$root/usr/local/lib"
  cp -a "$root$tools/." "$root/usr/local" # Node finds its libraries relative to itself.
  rm -r "${root:?}$tools"
  ln -s ../lib/node_modules/npm/bin/npm-cli.js "$root/usr/local/bin/npm"
  cp -a "$npm_cache" "$root/var/lib/npm"
  import_root --change "ENV npm_config_offline=true npm_config_cache=/var/lib/npm" \
    --change "ENV npm_config_registry=$(cat "$npm_cache/registry")" \
    --change "ENV PATH=/usr/local/bin:/usr/bin" - "$BASE_IMAGE"
fi

if ! docker image inspect "$POSTGRES_IMAGE" >/dev/null 2>&1; then
  new_root postgres
  programs=$(pg_config --bindir)
  add_programs "$programs"/{postgres,initdb,pg_isready} "$(pg_config --pkglibdir)"/{plpgsql,dict_snowball}.so
  tar -C / -c ".$(pg_config --sharedir)" ./usr/share/zoneinfo | tar -C "$root" -x
  install -d -o 1000 -g 1000 "$root"/var/{lib,run}/postgresql
  install "$here/start-postgres.sh" "$root/usr/local/bin/start-postgres"
  import_root --change "ENV PATH=$programs:/usr/local/bin:/usr/bin" --change "USER postgres" \
    --change 'CMD ["start-postgres"]' - "$POSTGRES_IMAGE"
fi
