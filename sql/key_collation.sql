-- Nondeterministic collations call unlike bytes equal, so keys cannot have them.
\i test/setup.sql

SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu') AS no_icu \gset
\if :no_icu
\quit
\endif

SET client_min_messages = warning;
CREATE COLLATION nocase (provider = icu, locale = '@colStrength=secondary', deterministic = false);
RESET client_min_messages;
CREATE DOMAIN nocase_text AS text COLLATE nocase;
CREATE TABLE t (name text COLLATE nocase, padded char(5) COLLATE nocase, domain nocase_text, plain text);
INSERT INTO t VALUES ('Ann', 'Ann', 'Ann', 'ann');
SELECT name = plain AS equal FROM t;

CALL fails($$SELECT bf_agg(name) FROM t$$);
SELECT key, outcome(format('SELECT bf_agg(%s) FROM t', key)) AS build,
	outcome(format('SELECT bf_add(bf_create(), %s) FROM t', key)) AS add,
	outcome(format('SELECT bf_add(bf_create(), %s) @> %s FROM t', twin, key)) AS probe,
	outcome(format('SELECT bf_shard(%s, 2) FROM t', key)) AS shard
FROM (VALUES ('name', 'plain'), ('padded', 'plain::char(5)'), ('domain', 'plain'),
	('(plain COLLATE nocase)', 'plain'), ('ARRAY[name]', 'ARRAY[plain]'), ('(1, name)', '(1, plain)'),
	('ARRAY[(1, domain)]', 'ARRAY[(1, plain)]'), ('t', '(plain, plain::char(5), plain, plain)')
) AS v (key, twin);
SELECT outcome('SELECT bf_add_all(bf_create(), ARRAY[name]) FROM t') AS add_all,
	outcome($$SELECT bf_contains_each(bf_add(bf_create(), plain), ARRAY[name]) FROM t$$) AS each;

-- The cure in the hint works, and a deterministic collation changes nothing.
SELECT bf_agg(lower(name COLLATE "default")) @> 'ann' AS normalized,
	bf_agg(plain COLLATE "und-x-icu") = bf_agg(plain COLLATE "C") AS deterministic
FROM t;
