# shellcheck shell=bash
# Programs from conda-forge, kept in a cache folder that all checkouts share. BF_CACHE moves it.

# conda_environment NAME PACKAGE...: prints the environment's folder, after creating it if need be.
conda_environment() (
	local cache=${XDG_CACHE_HOME:-$HOME/.cache}/bloomfilter name=$1
	shift

	# Root's servers run as another user, who cannot read root's home.
	((EUID != 0)) || cache=/var/cache/bloomfilter
	cache=${BF_CACHE:-$cache}
	umask 022
	mkdir -p "$cache"
	exec 9<"$cache"
	flock 9

	if [[ ! -e $cache/$name/.complete ]]; then
		command -v micromamba >/dev/null || die "install micromamba, which fetches $*"
		echo "Installing $* in $cache/$name" >&2
		rm -rf "${cache:?}/$name"
		micromamba create --yes --quiet --prefix "$cache/$name" --override-channels \
			--channel conda-forge "$@" >&2
		touch "$cache/$name/.complete"
	fi
	echo "$cache/$name"
)
