# shellcheck shell=bash disable=SC2034,SC2154
# Enters the checkout and lists the project's own files by language, for lint and format.

source "$root/scripts/lib/clients.sh"
cd "$root" || exit

# find_files TEST...: prints the files that pass find's tests, without what builds leave behind.
find_files() {
	find . \( -name .git -o -name build -o -name dist -o -name node_modules -o -name .venv \) -prune \
		-o -type f \( "$@" \) -printf '%P\n' | sort
}

# Prints the executable files whose first line names an interpreter that matches the pattern.
find_scripts() {
	find_files -perm -u+x | xargs -d '\n' awk "FNR == 1 && /^#!.*$1/ { print FILENAME }"
}

mapfile -t c_files < <(find_files -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.cc')
mapfile -t shell_files < <(find_files -name '*.sh' && find_scripts 'sh$')
mapfile -t python_files < <({ find_files -name '*.py' -o -name '*.pyi' && find_scripts python; } |
	sort -u)
mapfile -t web_files < <(find_files -name '*.[jt]s' -o -name '*.html')

# Puts ruff and mypy on PATH.
install_python_tools() {
	use_conda python-lint ruff=0.16 mypy=2 psycopg psycopg2 asyncpg sqlalchemy
	export RUFF_CACHE_DIR=$root/build/ruff MYPY_CACHE_DIR=$root/build/mypy
}
