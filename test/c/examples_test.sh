# shellcheck shell=bash
# The programs in clients/c/examples give the server's answers, through the installed library.

examples=$(dirname "$0")/../../clients/c/examples
keys=(user1@example.com "usér 2 😀" "" user{995..1020}@example.com)

psql -Xq <<'SQL'
CREATE TABLE customers AS SELECT 'user' || i || '@example.com' AS email FROM generate_series(1, 1000) i;
INSERT INTO customers VALUES ('usér 2 😀');
SQL
expected=$(for key in "${keys[@]}"; do
	psql -XAt -v key="$key" <<<"SELECT :'key' || CASE WHEN bf_agg(email) @> :'key'::text
		THEN ': may be present' ELSE ': absent' END FROM customers"
done)
[[ $expected == *😀": may be present"*absent* ]]

# agrees COMMAND...
agrees() {
	diff <(echo "$expected") <(LC_ALL=C.UTF-8 "$@" "${keys[@]}")
}

# refuses COMMAND...: the table has changed its type, and the error must reach the user.
refuses() {
	if "$@" someone 2>error; then
		return 1
	fi
	grep -q '"someone" is not a value of the key type numeric' error
}

read -ra flags < <(pkg-config --cflags --libs bloomfilter)
cc -Wall -Wextra -Werror -o probe "$examples/probe.c" "${flags[@]}"
c++ -Wall -Wextra -Werror -fsyntax-only -x c++ - "${flags[@]}" <<<'#include <bloomfilter.h>'
in_c() {
	psql -XAtc "SELECT bf_agg(email) FROM customers" | ./probe "$@"
}

# Debian's copy of the driver needs no download.
GO111MODULE=off GOPATH=/usr/share/gocode go build -o probe-go "$examples/go/main.go"

password=$(psql -XAtc "SELECT gen_random_uuid()")
psql -Xq -c "ALTER ROLE postgres PASSWORD '$password'"
in_java() {
	java --enable-native-access=ALL-UNNAMED -cp /usr/share/java/postgresql.jar \
		"$examples/java/Probe.java" \
		"jdbc:postgresql://127.0.0.1:$PGPORT/postgres?user=postgres&password=$password" "$@"
}

for program in in_c ./probe-go in_java; do
	agrees "$program"
done
psql -Xq -c "ALTER TABLE customers ALTER email TYPE bigint USING length(email)"
for program in in_c ./probe-go in_java; do
	refuses "$program"
done
