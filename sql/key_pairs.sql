-- Where SQL says added = probe, a probe is true or an error: for every pair of these values.
\i test/setup.sql

SET TimeZone = 'UTC';
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN label AS varchar(10);
CREATE TABLE samples (class text, value text);
INSERT INTO samples
SELECT class, unnest(expressions) FROM (VALUES
	('number', ARRAY['(-1)::int2', '(-1)::int4', '(-1)::int8', '-1.0', '0', '-0.00', '5', '5.00',
		'5::positive', '0.1', '0.10', '10000', '1e4', '9999999999999999', '9999999999999999.0',
		'10000000000000000', '1e16', '9223372036854775807', '9223372036854775807.0',
		'(-9223372036854775808)::int8', '-9223372036854775808.0', '9223372036854775808',
		'9223372036854775808.00', '5::numeric(100, 70)', $$'NaN'::numeric$$, $$'Infinity'::numeric$$]),
	('real', ARRAY['0::real', $$'-0'::real$$, '5::real', '0.1::real', $$'NaN'::real$$, $$-'NaN'::real$$]),
	('double', ARRAY['0::float8', $$'-0'::float8$$, '5::float8', '0.1::float8', $$'NaN'::float8$$,
		$$-'NaN'::float8$$, $$'Infinity'::float8$$]),
	('text', ARRAY[$$'a'::text$$, $$'a'::varchar$$, $$'a'::name$$, $$'a'::label$$, $$'a '::text$$,
		$$'a '::varchar$$, $$'A'::text$$, $$''::text$$, $$'é'::text$$, $$'é'::name$$]),
	('char', ARRAY[$$'a'::char(1)$$, $$'a'::char(3)$$, $$' a'::char(3)$$, $$''::char(2)$$]),
	('bytea', ARRAY[$$'a'::bytea$$, $$'\x6100'::bytea$$, $$''::bytea$$]),
	('uuid', ARRAY[$$'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid$$, $$'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12'::uuid$$]),
	('boolean', ARRAY['true', 'false']),
	('date', ARRAY[$$date '2020-01-02'$$, $$date '1999-12-31'$$, $$date 'infinity'$$]),
	('timestamp', ARRAY[$$timestamp '2020-01-02'$$, $$timestamp 'infinity'$$]),
	('timestamptz', ARRAY[$$timestamptz '2020-01-02 00:00Z'$$, $$timestamptz '2020-01-02 02:00+02'$$,
		$$timestamptz 'infinity'$$]),
	('time', ARRAY[$$time '00:00'$$, $$time '24:00'$$]),
	('timetz', ARRAY[$$timetz '00:00Z'$$, $$timetz '02:00+02'$$]),
	('interval', ARRAY[$$interval '1 day'$$, $$interval '24 hours'$$, $$interval '1 month'$$,
		$$interval '30 days'$$, $$interval '1 year'$$, $$interval '360 days'$$, $$interval '-1 hour'$$,
		$$interval '-1 day +23 hours'$$, $$interval '1 day -25 hours'$$]),
	('inet', ARRAY[$$inet '10.0.0.0/8'$$, $$cidr '10/8'$$, $$inet '10.0.0.0'$$, $$inet '10.0.0.1/8'$$,
		$$inet 'a00::/8'$$]),
	('macaddr', ARRAY[$$macaddr '08:00:2b:01:02:03'$$, $$macaddr '08:00:2b:01:02:04'$$]),
	('macaddr8', ARRAY[$$macaddr8 '08:00:2b:01:02:03'$$, $$macaddr8 '08:00:2b:ff:fe:01:02:04'$$]),
	('jsonb', ARRAY[$$jsonb '5'$$, $$jsonb '5.0'$$, $$jsonb '[5]'$$, $$jsonb '"5"'$$, $$jsonb 'null'$$,
		$$jsonb '[]'$$, $$jsonb '{}'$$, $$jsonb '{"a": [1.50, true], "bb": {}}'$$,
		$$jsonb '{"bb": {}, "a": [1.5, true]}'$$, $$jsonb '{"bb": {}, "a": [1.5, false]}'$$]),
	('array', ARRAY['ARRAY[1, 2]', 'ARRAY[1.0, 2.00]', 'ARRAY[1.00, 2]', 'ARRAY[2, 1]', 'ARRAY[[1, 2]]',
		$$'[0:1]={1,2}'::int[]$$, 'ARRAY[1, NULL]', 'ARRAY[NULL, 1]', $$'{}'::int[]$$]),
	('row', ARRAY[$$(1, 'a'::text)$$, $$(1.0, 'a'::varchar)$$, $$(1::int8, 'a')$$, $$(2, 'a'::text)$$])
) AS v (class, expressions);
ALTER TABLE samples ADD f bloomfilter;
UPDATE samples SET f = outcome(format('bf_agg(%s, NULL, 1e-9)', value))::bloomfilter;

CREATE TABLE pairs AS
SELECT a.class AS added_class, p.class AS probe_class, a.value AS added, p.value AS probe,
	outcome(format('(%s) = (%s)', a.value, p.value)) AS equal,
	outcome(format('bf_contains(%L, %s)', a.f, p.value)) AS answer
FROM samples AS a, samples AS p;

SELECT count(*) = (SELECT count(*) ^ 2 FROM samples) AS all_pairs,
	count(*) FILTER (WHERE equal = 'true' AND added <> probe) > 100 AS many_are_equal,
	count(*) FILTER (WHERE equal = 'true' AND answer = 'false') AS false_negatives
FROM pairs;

-- Within a class a probe is never an error, and at this rate it agrees with = both ways.
SELECT added, probe, equal, answer FROM pairs
WHERE added_class = probe_class AND (answer NOT IN ('true', 'false') OR equal IN ('true', 'false') AND answer <> equal);

-- Between classes, any key but text is a type mismatch.
SELECT DISTINCT answer FROM pairs WHERE added_class <> probe_class AND probe_class <> 'text';

-- char(n) ignores trailing blanks in text probes too.
SELECT probe, answer FROM pairs WHERE added = $$'a'::char(3)$$ AND probe_class = 'text' AND probe ~* '''a'
ORDER BY probe COLLATE "C";

-- The batch functions encode as the single ones do.
SELECT value FROM samples
WHERE class <> 'array' AND outcome(format(
	'bf_add_all(bf_create(fpr => 1e-9), ARRAY[%2$s]) = %1$L AND bf_contains_each(%1$L, ARRAY[%2$s, %2$s]) = %3$L',
	f, value, '{t,t}')) <> 'true';

SELECT class, string_agg(DISTINCT (bf_info(f)).key_type, ', ') AS key_type
FROM samples GROUP BY class ORDER BY class COLLATE "C";

-- A numeric of any length and scale hashes as the bigint or the text that docs/format.md names.
SELECT count(*) AS numbers, count(*) FILTER (WHERE bf_shard(v, 2000000000) <> CASE
	WHEN v = trunc(v) AND v BETWEEN -9223372036854775808 AND 9223372036854775807
		THEN bf_shard(v::bigint, 2000000000)
	ELSE bf_shard('numeric:' || trim_scale(v), 2000000000, 'text') END) AS wrong
FROM generate_series(1, 45) AS digits, unnest(ARRAY['', '-']) AS sign,
	unnest(keys(-50, 25) || ARRAY[-300, -64, 250, 260]::bigint[]) AS exponent,
	translate(md5(digits::text) || md5(exponent::text), 'abcdef', '000009') AS random_digits,
	CAST(sign || left(random_digits, digits) || 'e' || exponent AS numeric) AS v;
