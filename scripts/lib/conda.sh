# shellcheck shell=bash
# Programs from conda-forge, kept in a cache folder that all checkouts share. BF_CACHE moves it.

# Root's servers run as another user, who cannot read root's home.
if ((EUID == 0)); then
	cache=/var/cache/bloomfilter
else
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/bloomfilter
fi
cache=$(realpath --canonicalize-missing "${BF_CACHE:-$cache}")

# conda_install PREFIX PACKAGE...: installs the packages in PREFIX, a folder in the cache, once.
# The cache stays locked until the script ends.
conda_install() {
	local prefix=$1
	shift

	umask 022
	mkdir -p "$cache"
	exec 8<"$cache"
	flock 8
	[[ ! -e $prefix/.complete ]] || return 0

	command -v micromamba >/dev/null || die "install micromamba, which fetches $*"
	echo "Installing $* in $cache" >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
		"$@" >&2
	touch "$prefix/.complete"
}

# use_conda NAME PACKAGE...: installs the packages, and puts their programs first on PATH.
use_conda() {
	conda_install "$cache/$1" "${@:2}"
	exec 8<&-
	PATH=$cache/$1/bin:$PATH
}
