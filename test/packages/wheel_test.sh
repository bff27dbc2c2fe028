# shellcheck shell=bash
# The wheel installs in Debian's Python, and the first example of its README prints what it says.

python3 -m venv venv
venv/bin/pip install --quiet --no-index ./pg_bloomfilter-*.whl
diff <(sed -n 's/^print.*# //p' example.py) <(venv/bin/python example.py)
