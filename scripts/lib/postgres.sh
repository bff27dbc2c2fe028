# shellcheck shell=bash disable=SC2154
# Builds the extension for the PostgreSQL that PG_CONFIG names, and stages a private copy of both.

# major_version PG_CONFIG
major_version() {
	"$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

# Installs what the build needs, makes PG_CONFIG absolute and sets `build` to its build folder.
find_postgres() {
	local packages=(gcc libc6-dev libxxhash-dev) found identity major

	if [[ ${PG_CONFIG:=pg_config} == pg_config ]] && ! command -v pg_config >/dev/null; then
		install_packages libpq-dev
	fi
	found=$(command -v "$PG_CONFIG") || die "$PG_CONFIG not found: install PostgreSQL 14 or later"
	PG_CONFIG=$(realpath --no-symlinks "$found")
	export PG_CONFIG

	if [[ $("$PG_CONFIG" --bindir) =~ ^/usr/lib/postgresql/([0-9]+)/bin$ ]]; then
		packages+=("postgresql-${BASH_REMATCH[1]}" "postgresql-server-dev-${BASH_REMATCH[1]}")
	fi
	install_packages "${packages[@]}"

	major=$(major_version "$PG_CONFIG")
	identity=$("$PG_CONFIG" --bindir --version | cksum)
	printf -v build '%s/build/pg%d-%08x' "$root" "$major" "${identity%% *}"
}

# Runs a command as the user that owns the servers. PostgreSQL refuses to run as root.
as_server_user() (
	cd "$BF_RUN" || exit
	if ((EUID == 0)); then
		exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
			env HOME="$BF_RUN" TMPDIR="$BF_RUN" "$@"
	fi
	exec "$@"
)

# stage_copy PG_CONFIG DESTDIR: copies an installation, and installs the extension in the copy.
stage_copy() {
	local PG_CONFIG=$1 bindir build dir

	find_postgres

	# The folder of programs may be /usr/bin, so take PostgreSQL's only.
	bindir=$("$PG_CONFIG" --bindir)
	mkdir -p "$2$bindir"
	cp "$bindir"/{postgres,psql,pg*,*db} "$2$bindir"
	for dir in "$("$PG_CONFIG" --pkglibdir)" "$("$PG_CONFIG" --sharedir)"; do
		mkdir -p "$2$dir"
		cp -RP "$dir/." "$2$dir"
	done
	locked_make "$build" -f ../../Makefile install PG_CONFIG="$PG_CONFIG" DESTDIR="$2"
	((EUID != 0)) || chmod -R a+rX "$2"
}

# Copies the installation to a temporary folder, installs the extension there and puts the copy
# first on PATH. PostgreSQL finds its files relative to its programs, so the copy stands alone.
# It lies outside the checkout, which the server's user may be unable to read. Exports:
#
#   BF_DESTDIR  the copy, as a DESTDIR for installing further extensions
#   BF_RUN      a private folder of the server's user
#
# Both go when the script exits, and so does any server with its data under BF_RUN.
stage_postgres() {
	find_postgres
	stage=$(mktemp -d "${BF_TMPDIR:-/tmp}/bloomfilter.XXXXXX")
	export BF_DESTDIR=$stage/install BF_RUN=$stage/run
	mkdir -m 700 "$BF_RUN"
	trap remove_stage EXIT

	# Make repeats the signal that its process group gets, and a second one would cut that short.
	trap 'trap "" HUP TERM; exit 1' HUP TERM

	stage_copy "$PG_CONFIG" "$BF_DESTDIR"
	if ((EUID == 0)); then
		chmod a+rx "$stage"
		chown nobody "$BF_RUN"
	fi
	PATH=$BF_DESTDIR$("$PG_CONFIG" --bindir):$PATH

	# These would lead a client to some other server.
	unset PGDATA PGDATABASE PGHOST PGHOSTADDR PGPORT PGSERVICE PGUSER
}

# require_extension NAME [DESTDIR]: the staged copy must have this other extension, which is either
# installed or was staged in DESTDIR.
require_extension() {
	[[ -z ${2-} ]] || cp -RP "$2/." "$BF_DESTDIR"
	[[ -e $BF_DESTDIR$("$PG_CONFIG" --sharedir)/extension/$1.control ]] ||
		die "$1 is not installed for $PG_CONFIG"
}

remove_stage() {
	local pid_file

	trap '' HUP INT TERM PIPE
	while read -r pid_file; do
		as_server_user pg_ctl stop --silent --mode=immediate -D "${pid_file%/*}" || true
	done < <(find "$BF_RUN" -name postmaster.pid)
	rm -rf "$stage"
}
