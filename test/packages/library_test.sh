# shellcheck shell=bash
# The C example probes a filter from the server, through the installed library.

createdb library
psql -Xqc 'CREATE EXTENSION bloomfilter' library
diff <(printf '%s\n' 'dragon: may be present' 'unicorn: absent') \
	<(psql -XAtc "SELECT bf_agg(word) FROM unnest(ARRAY['dragon', 'letmein']) AS word" library |
		./probe dragon unicorn)
