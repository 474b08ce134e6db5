# shellcheck shell=bash
# The parts of a private server. Sourcing this file points libpq and PATH at that server.
#
# Everything lives under $home, outside the checkout, which the server's user may be unable to read:
#   installation/   a copy of PostgreSQL with the extension installed into it
#   run/            sockets, data directories and logs; only the server's user can enter

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(cd "$checkout" && realpath -m "${BUILD:-build}")
# By its full path, since the copy that goes on PATH has a pg_config too.
PG_CONFIG=$(command -v "${PG_CONFIG:-pg_config}") || { echo "pg_config was not found." >&2; exit 1; }
export PG_CONFIG
{ read -r bindir; read -r pkglibdir; read -r sharedir; read -r version; } \
  < <("$PG_CONFIG" --bindir --pkglibdir --sharedir --version)

# A socket's path is limited to about 100 bytes, so the name is a digest.
home=/tmp/pg_bayes-$UID-$(echo "$checkout $bindir $version" | cksum | cut -d' ' -f1)${SERVER:+-$SERVER}
copy=$home/installation
# scripts/test-versions marks the installations that it made for this checkout; they need no copy.
[[ ! -e $sharedir/pg_bayes.disposable ]] || copy=

# The caller's own connection settings must never steer a command to another server.
unset PGHOSTADDR PGSERVICE PGOPTIONS PGDATA PGTARGETSESSIONATTRS
export PGHOST=$home/run PGPORT=5432 PGUSER=postgres PGDATABASE=bayes PGCLIENTENCODING=UTF8
export PATH=$copy$bindir:$PATH

# PostgreSQL refuses to run as root.
as_server_user() {
  if ((UID == 0)); then
    (cd "$home/run" && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@")
  else
    (cd "$home/run" && "$@")
  fi
}

quiet_psql() {
  PGOPTIONS='-c client_min_messages=warning' psql -X -q -v ON_ERROR_STOP=1 "$@" >/dev/null
}

# Anyone can take a name in /tmp first.
refuse_foreign() {
  if [[ -L $1 || (-e $1 && ! -O $1) ]]; then
    echo "$1 belongs to someone else; have it removed." >&2
    exit 1
  fi
}

make_home() {
  refuse_foreign "$home"
  [[ -d $home/run ]] && return
  install -d -m 755 "$home"
  install -d -m 700 "$home/run"
  ((UID != 0)) || chown nobody "$home/run"
}

# PostgreSQL finds its files relative to its programs, so a copy that keeps the layout just works.
copy_installation() {
  [[ -z $copy || -f $copy/complete ]] && return
  local directory
  for directory in "$bindir" "$pkglibdir" "$sharedir"; do
    install -d -m 755 "$copy$directory"
    cp -R --preserve=mode "$directory/." "$copy$directory"
  done
  rm -f "$copy$pkglibdir/pg_bayes.so" "$copy$sharedir"/extension/pg_bayes[.-]*
  if [[ $("$copy$bindir/pg_config" --sharedir) != "$copy$sharedir" ]]; then
    echo "$version in $bindir cannot run from a copy; set PG_CONFIG to another." >&2
    exit 1
  fi
  touch "$copy/complete"
}

# install(1) replaces a file rather than overwriting it, which spares sessions that have it mapped.
install_build() {
  install -C -m 755 "${MODULE:-$build/pg_bayes.so}" "$copy$pkglibdir"
  find "$build" "$checkout/sql" -maxdepth 2 ! -path "$build/*/*" \
    \( -name pg_bayes.control -o -name 'pg_bayes--*.sql' \) \
    -exec install -C -m 644 -t "$copy$sharedir/extension" {} +
}

# create_cluster DATA_DIRECTORY; checksums are the default from 18, and pg_upgrade wants them alike.
create_cluster() {
  [[ -f $1/PG_VERSION ]] && return
  as_server_user initdb -U postgres -A trust -E UTF8 --locale=C.UTF-8 --data-checksums \
    --no-sync -D "$1" >/dev/null
  cat >>"$1/postgresql.conf" <<END
listen_addresses = ''
unix_socket_directories = '$home/run'
fsync = off
timezone = 'UTC'
END
}

# start_cluster DATA_DIRECTORY [PORT]; the port only names the socket.
start_cluster() {
  as_server_user pg_ctl -D "$1" status >/dev/null && return
  as_server_user pg_ctl -D "$1" -l "$1.log" -o "-p ${2:-$PGPORT}" -s -w start </dev/null || {
    tail -n 20 "$1.log" >&2
    return 1
  }
}

# stop_cluster DATA_DIRECTORY [MODE]
stop_cluster() {
  as_server_user pg_ctl -D "$1" status >/dev/null || return 0
  as_server_user pg_ctl -D "$1" -m "${2:-fast}" -t 10 -s stop ||
    as_server_user pg_ctl -D "$1" -m immediate -s stop
}

# stop_clusters [MODE]
stop_clusters() {
  refuse_foreign "$home"
  local pid_file
  for pid_file in "$home"/run/*/postmaster.pid; do
    [[ ! -f $pid_file ]] || stop_cluster "${pid_file%/*}" "${1:-fast}"
  done
}

remove_home() {
  stop_clusters immediate
  rm -rf "$home"
}

# fresh_database NAME [SQL_FILE..]: a new database with the extension, after running the files.
fresh_database() {
  local name=$1
  shift
  quiet_psql -d postgres -c "DROP DATABASE IF EXISTS $name (FORCE)" -c "CREATE DATABASE $name"
  quiet_psql -d "$name" -c 'CREATE EXTENSION pg_bayes' "${@/#/--file=}"
}

# prove_files DATABASE [pg_prove options] FILE..
prove_files() {
  PGOPTIONS='-c client_min_messages=error' pg_prove --failures --timer --dbname "$@"
}
