# shellcheck shell=bash disable=SC2154
# Builds the clients for tests, lint and benchmarks. Python and Node come from conda-forge.

source "$root/scripts/lib/conda.sh"

use_python() {
	use_conda python-drivers pip setuptools python-build pytest numpy pyarrow python-duckdb \
		psycopg psycopg2 asyncpg sqlalchemy greenlet
}

# Puts node and the packages of package-lock.json on PATH.
use_node() {
	use_conda node nodejs=24
	if [[ ! $root/node_modules/.package-lock.json -nt $root/package-lock.json ]]; then
		npm ci --prefix "$root" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
	fi
	PATH=$root/node_modules/.bin:$PATH
}

# Makes pg_bloomfilter importable by `python`.
build_python_client() {
	install_packages gcc libc6-dev libxxhash-dev
	use_python
	export PYTHONPATH=$root/build/python PYTHONDONTWRITEBYTECODE=1
	pip install --quiet --root-user-action=ignore --no-index --no-build-isolation --upgrade \
		--target "$PYTHONPATH" "$root/clients/python" >&2
}

install_wasm_tools() {
	install_packages clang lld wasi-libc libclang-rt-dev-wasm32 binaryen libxxhash-dev
}

build_js_client() {
	install_wasm_tools
	use_node
	locked_make "$root/clients/js"
}
