#!/usr/bin/env bash
# Runs a command beside a private Docker engine, for machines that run none and can pull no image.
# Needs root, and the folder that deploy/install-tools.sh filled:
#
#   e2e/containers/engine/with-engine.sh TOOLS_DIR npm run test:containers
#
# The engine and the command share a network namespace of their own, so the host's network stays as
# it was. Images and the npm cache are kept in TOOLS_DIR/engine for the next run.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
tools=$(realpath "${1:?usage: with-engine.sh TOOLS_DIR COMMAND...}")
state=$tools/engine
shift

if [ -z "${INSIDE_ENGINE_NAMESPACE:-}" ]; then
  "$here/fill-npm-cache.sh" "$state/npm"
  INSIDE_ENGINE_NAMESPACE=1 exec unshare --net --mount "$0" "$tools" "$@"
fi

ip link set lo up
run=$(mktemp -d)
export DOCKER_HOST=unix://$run/docker.sock
dockerd --host "$DOCKER_HOST" --data-root "$state/docker" --exec-root "$run/exec" \
  --pidfile "$run/docker.pid" --iptables=false --ip-masq=false --ip-forward=false \
  >"$state/dockerd.log" 2>&1 &
engine=$!

stop_engine() {
  docker ps --all --quiet | xargs --no-run-if-empty docker rm --force --volumes >/dev/null || true
  docker network prune --force >/dev/null || true
  kill "$engine" && wait "$engine" || true
  rm -rf "$run" 2>/dev/null || true
}
trap stop_engine EXIT

until docker version >/dev/null 2>&1; do
  kill -0 "$engine" 2>/dev/null || { tail -n 20 "$state/dockerd.log" >&2; exit 1; }
  sleep 0.2
done

export PATH=$tools/bin:$PATH DOCKER_CONFIG=$run/client
mkdir -p "$DOCKER_CONFIG/cli-plugins"
ln -s "$tools/bin/docker-compose" "$DOCKER_CONFIG/cli-plugins"
tag=$(cat "$here"/*.sh "$state/npm/version" | sha256sum | cut -c1-12)
export BASE_IMAGE=interlock-local-node:$tag POSTGRES_IMAGE=interlock-local-postgres:$tag
export TESTCONTAINERS_RYUK_DISABLED=true
"$here/import-images.sh" "$tools" "$state/npm/cache"
"$@"
