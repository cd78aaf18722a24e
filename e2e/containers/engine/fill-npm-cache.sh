#!/usr/bin/env bash
# Fills DIR/cache with the lock file's packages, so that the image can be built with no network.
set -euo pipefail
dir=${1:?usage: fill-npm-cache.sh DIR}
root=$(realpath "$(dirname "$0")/../../..")
version=$(sha256sum "$root/package-lock.json" | cut -c1-12)
[ "$(cat "$dir/version" 2>/dev/null)" != "$version" ] || exit 0

mkdir -p "$dir/project"
cp "$root"/{package.json,package-lock.json,.npmrc} "$dir/project"
(cd "$dir/project" && npm ci --include=dev --ignore-scripts --cache "$dir/cache" --loglevel error)
rm -rf "$dir/project"
npm config get registry >"$dir/cache/registry"
echo "$version" >"$dir/version"
