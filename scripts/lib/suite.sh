# shellcheck shell=bash disable=SC2154
# What the suites under scripts/suites/ share.

suite=${0##*/}

# select_tests DIR SUFFIX: sets `tests` to the names in DIR that TESTS asks for, by default all,
# without those in SKIP. Ends the suite when there are none.
select_tests() {
	local LC_COLLATE=C file name

	tests=()
	for file in "$root/$1"/*"$2"; do
		name=$(basename "$file" "$2")
		if [[ $name != bloomfilter--* && " ${TESTS:-$name} " == *" $name "* &&
			" ${SKIP-} " != *" $name "* ]]; then
			tests+=("$name")
		fi
	done
	((${#tests[@]})) || exit 0
	echo "== $suite"
}

# record NAME COMMAND...: counts the test as passed if the command succeeds.
record() {
	local name=$1 result=passed
	shift
	"$@" || result=failed
	echo "$result $suite/$name" >>"$BF_TALLY"
}

# Sets `output` to an empty folder for this suite and PostgreSQL, held until the suite ends.
claim_output() {
	output=$build/output/$suite
	mkdir -p "$output"
	exec 9<"$output"
	flock 9
	find "$output" -mindepth 1 -delete
}

# Prints the folder that holds the server's test programs and Perl modules.
test_tools() {
	echo "$(dirname "$("$PG_CONFIG" --pgxs)")/../test"
}

# run_regress PROGRAM DIR: runs `tests` with pg_regress or pg_isolation_regress, from a copy of the
# inputs and of DIR/expected that is in `output`.
run_regress() {
	local program=$1 expected=${2:+$2/}expected launcher=$root/scripts/lib/after-recovery name

	# pg_regress gives up at a missing file. With an empty one, a new test shows its output.
	mkdir "$output/expected"
	for name in "${tests[@]}"; do
		touch "$output/expected/$name.out"
	done
	find "$root/$expected" -name '*.out' -exec cp -t "$output/expected" {} + || true

	cd "$output" || exit
	# shellcheck disable=SC2016
	"$root/scripts/with-server" sh -c '"$@"; cat "$BF_RUN/server.log" >server.log' sh \
		"$(test_tools)/$program" --bindir= --load-extension=bloomfilter --encoding=UTF8 \
		--no-locale --dbname=contrib_regression --inputdir=. --outputdir=. \
		--launcher="${launcher@Q}" "${tests[@]}" |
		tee summary | sed -nE '/\.\.\. |^(not )?ok |^Bail/p'

	# The first form is that of PostgreSQL 14 and 15, the second of later ones.
	for name in "${tests[@]}"; do
		record "$name" grep -qE "^test $name +\.\.\. ok |^ok [0-9]+ +- $name " summary
	done
	if [[ -s regression.diffs ]]; then
		cat regression.diffs
		grep -E -A 8 '^TRAP:' server.log || true
		echo "The server's log is ${output#"$root/"}/server.log. To accept an output:"
		echo "  cp ${output#"$root/"}/results/NAME.out $expected/"
	fi
}

# run_tap DIR [OPTION...]: runs `tests` in DIR with prove, on the staged PostgreSQL.
run_tap() {
	local name tools

	install_packages perl libipc-run-perl python3-psycopg
	claim_output

	# The tests run as the server's user, and so from a copy of test/ and of the manual.
	tar -C "$root" -c test docs README.md bench/{workload,harness}.py | as_server_user tar -x
	as_server_user mkdir -p tmp_check/log
	tools=$(test_tools)

	# Up to PostgreSQL 15 the modules read TESTDIR, and from 16 TESTDATADIR and TESTLOGDIR.
	export TESTDIR=$BF_RUN TESTDATADIR=$BF_RUN/tmp_check TESTLOGDIR=$BF_RUN/tmp_check/log
	export PG_REGRESS=$tools/regress/pg_regress

	for name in "${tests[@]}"; do
		record "$name" as_server_user prove -I "$tools/perl" "${@:2}" "$1/$name.pl"
	done
	cp -R "$TESTLOGDIR/." "$output"
	echo "Logs are in ${output#"$root/"}"
}
