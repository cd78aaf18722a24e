#!/bin/sh
# The part of the official image's entry point that the tests rely on.
set -eu
export PGDATA=/var/lib/postgresql/cluster
if [ ! -d "$PGDATA" ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  initdb --username postgres --pwfile /tmp/password --encoding UTF8 --no-locale --no-sync
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
fi
exec postgres -c listen_addresses='*'
