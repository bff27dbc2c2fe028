# shellcheck shell=bash disable=SC2154
# A PostgreSQL that checks its assertions and ours, and overwrites the memory that it frees.

source "$root/scripts/lib/debian-source.sh"

# Prints the pg_config of a build with assertions, of the source of the installed Debian package
# for a major version. The first call compiles it into the cache folder, which takes minutes.
cassert_pg_config() (
	local source prefix work

	source=$(debian_source "postgresql-$1")

	# Debian's patches install into the system's folders unless the prefix contains "postgres".
	prefix=$cache/cassert/postgresql-$1_${source##*_}
	umask 022
	mkdir -p "$cache/cassert"
	exec 8<"$cache/cassert"
	flock 8

	if [[ ! -e $prefix/.complete ]]; then
		install_packages bison flex libicu-dev libipc-run-perl liblz4-dev make pkg-config zlib1g-dev
		echo "Compiling PostgreSQL $1 with assertions into $prefix" >&2
		work=$cache/cassert/partial
		rm -rf "$work" "$prefix"
		cp -a "$source" "$work"
		cd "$work" || exit
		{
			./configure --prefix="$prefix" --enable-cassert --enable-debug --enable-tap-tests \
				--with-icu --with-lz4 --with-system-tzdata=/usr/share/zoneinfo --without-readline \
				CFLAGS=-O1 &&
				make --jobs="$(nproc)" world-bin &&
				make install-world-bin
		} >build.log 2>&1 || die "$(tail -n 30 build.log)"
		rm -rf "$work"
		touch "$prefix/.complete"
	fi
	echo "$prefix/bin/pg_config"
)
