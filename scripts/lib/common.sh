# shellcheck shell=bash
# Sourced first by every script. Sets `root` to the checkout.

set -euo pipefail
shopt -s nullglob inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# The scripts start their own make, which must not join the one that started them.
unset MAKEFLAGS MAKELEVEL MFLAGS

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

release_version() {
	sed -n 's/^  "version": "\(.*\)",$/\1/p' "$root/META.json"
}

# first_example LANGUAGE FILE: prints the first code block in that language of a Markdown file.
first_example() {
	awk -v fence="\`\`\`$1" '$0 == fence { inside = 1; next } inside && /^```/ { exit } inside' "$2"
}

install_packages() {
	"$root/scripts/install-packages" "$@"
}

# locked_make DIR ARGUMENT...: runs make quietly in DIR, after any other make that is there.
locked_make() {
	local dir=$1
	shift
	mkdir -p "$dir"
	flock "$dir" make -C "$dir" --silent --jobs="$(nproc)" "$@" >&2
}
