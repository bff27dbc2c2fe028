# shellcheck shell=bash disable=SC2154
# Debian's source packages, kept in the cache folder that conda.sh names.

# source_entries PACKAGE DIR: writes to DIR a deb-src entry for each of the system's apt sources that
# offers the package.
source_entries() {
	local package=$1 dir=$2 parts main sites file separator

	sites=$(apt-cache madison "$package" | awk '{ sub("/$", "", $5); printf "%s ", $5 }')
	[[ $sites ]] || die "no apt source offers $package: run apt-get update"
	eval "$(apt-config shell parts Dir::Etc::sourceparts/d main Dir::Etc::sourcelist/f)"
	for file in "$main" "$parts"*.list "$parts"*.sources; do
		[[ -e $file ]] || continue

		# An entry is a line in the older format, and a paragraph in the newer.
		separator='\n'
		[[ $file != *.sources ]] || separator=
		awk -v RS="$separator" -v ORS='\n\n' -v sites="$sites" '
			BEGIN { split(sites, wanted, " ") }
			{ for (i in wanted) if (index($0, wanted[i])) { print; next } }' "$file" |
			sed -E '/^deb-src/d; s/^deb[[:space:]]/deb-src /; s/^Types:.*/Types: deb-src/' \
				>"$dir/${file##*/}"
	done
}

# Prints the folder with the source of an installed package, after fetching it if need be. apt runs
# with sources and lists of its own, so the system's stay as they are.
debian_source() (
	local package=$1 version tree work apt

	version=$(dpkg-query -W -f '${source:Package}=${source:Version}' "$package")
	tree=$cache/source/${version/=/_}
	umask 022
	mkdir -p "$cache/source"
	exec 8<"$cache/source"
	flock 8

	if [[ ! -e $tree ]]; then
		install_packages dpkg-dev
		echo "Fetching the source of $version into $cache" >&2
		work=$cache/source/partial
		rm -rf "$work"
		mkdir -p "$work"/{sources,lists/partial}
		cd "$work" || exit
		source_entries "$package" sources
		apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$work/sources"
			-o Dir::State::lists="$work/lists" -o Dir::Cache="$work"
			-o APT::Sandbox::User="$(id -un)")
		"${apt[@]}" update >&2
		"${apt[@]}" source --download-only "$version" >&2 ||
			die "cannot fetch $version. If a newer version has replaced it, upgrade $package"
		dpkg-source --extract ./*.dsc tree >/dev/null
		mv tree "$tree"
		rm -rf "$work"
	fi
	echo "$tree"
)
