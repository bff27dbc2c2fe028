-- Rows, arrays, domains and large values as keys, and the types that cannot be keys.
\i test/setup.sql

CREATE TABLE orders (tenant integer, dropped text, code text);
ALTER TABLE orders DROP dropped;
INSERT INTO orders VALUES (1, 'a'), (2, 'b'), (3, NULL), (NULL, NULL);
CREATE DOMAIN id AS bigint;
CREATE DOMAIN tenant_id AS id;
CREATE DOMAIN ids AS id[];
CREATE DOMAIN an_order AS orders;

SELECT bf_agg(o) = bf_agg((tenant, code)) AS whole_row, bf_agg(o) = bf_agg(o::an_order) AS domain,
	bf_agg(o) = bf_agg((tenant::tenant_id, code::varchar)) AS domain_field,
	bf_agg(o, bf_create(key_type => 'orders')) = bf_agg(o) AS declared,
	bf_agg(tenant::tenant_id) = bf_agg(tenant) AS nested_domain,
	bf_agg(ARRAY[tenant]::ids) = bf_agg(ARRAY[tenant]) AS domain_over_array
FROM orders AS o;
SELECT f @> (1, 'a') AS literal_field, f @> ('2', 'b') AS text_field, f @> (3, NULL) AS null_field,
	f @> (NULL, NULL) AS all_null, f @> (1, 'b') AS mixed, f @> (3, '') AS empty_for_null
FROM (SELECT bf_agg(o, NULL, 1e-9) FROM orders AS o) AS s (f);
SELECT bf_contains_each(filter_of(1, 2, bf_create(fpr => 1e-9)), '{2,3}'::ids) AS domain_of_keys;

-- The bounds between members count.
SELECT bf_agg(('ab', 'c'), NULL, 1e-9) @> ('a', 'bc') AS fields,
	bf_agg(ARRAY['ab', 'c'], NULL, 1e-9) @> ARRAY['a', 'bc'] AS elements,
	bf_agg(jsonb '[[1], 2]', NULL, 1e-9) @> jsonb '[[1, 2]]' AS jsonb;

-- Nesting.
SELECT (bf_info(f)).key_type, f @> (1.0, ARRAY[NULL, ('x'::varchar, interval '24 hours')]) AS found
FROM (SELECT bf_agg((1, ARRAY[NULL, ('x'::text, interval '1 day')]))) AS s (f);
SELECT bf_agg(ROW()) @> ROW() AS no_fields;

-- Keys that are stored compressed, out of line or with a short header.
CREATE TABLE large (n integer, t text, b bytea, j jsonb, a integer[], d numeric);
ALTER TABLE large ALTER b SET STORAGE external;
CREATE VIEW fresh AS
SELECT n, repeat('x', n) AS t, repeat('x', n)::bytea AS b, jsonb_build_array(repeat('x', n)) AS j,
	array_fill(7, ARRAY[n]) AS a, repeat('1', least(n, 50000))::numeric AS d
FROM unnest('{1,5000,500000}'::int[]) AS n;
INSERT INTO large TABLE fresh;
\set filters 'bf_agg(t), bf_agg(b), bf_agg(j), bf_agg(a), bf_agg(d), bf_agg((t, b, j, a, d))'
SELECT (SELECT (:filters)::text FROM large) = (SELECT (:filters)::text FROM fresh) AS same;

-- Mismatches.
CALL fails($$SELECT bf_agg(1) @> 1::float8$$);
CALL fails($$SELECT bf_create(key_type => 'uuid') @> 1$$);
CALL fails($$SELECT bf_agg(1) @> ARRAY[1]$$);
CALL fails($$SELECT bf_agg((1, 2)) @> 1$$);
CALL fails($$SELECT bf_agg(ARRAY[(1, 2)]) @> 1$$);
CALL fails($$SELECT bf_agg((1, 2)) @> (1, 2, 3)$$);
CALL fails($$SELECT bf_agg((1, 2)) @> (1, true)$$);
CALL fails($$SELECT bf_agg(ARRAY[1]) @> ARRAY[true]$$);
CALL fails($$SELECT bf_agg(r) FROM (VALUES (ROW(1)), (ROW(1, 2))) AS v (r)$$);

-- Types without an encoding, also as members, and as probes of an empty filter.
CREATE TYPE mood AS ENUM ('sad');
CALL fails($$SELECT bf_agg('sad'::mood)$$);
CALL fails($$SELECT bf_agg(json '1')$$);
SELECT key, outcome(format('bf_agg(%s)', key)) AS build, outcome(format('bf_shard(%s, 2)', key)) AS shard
FROM unnest(ARRAY['point(1, 2)', '1::money', 'int4range(1, 2)', $$ARRAY['sad'::mood]$$, '(1, point(1, 2))']) AS key;
SELECT outcome('bf_create() @> point(1, 2)');
CALL fails($$SELECT bf_agg('{}'::record[])$$);

-- The limits: 253 fields, and 8 levels.
SELECT fields, outcome(format('bf_agg(%1$s)::text::bloomfilter @> %1$s', 'ROW(1' || repeat(', 1', fields - 1) || ')'))
FROM unnest('{253,254,256}'::int[]) AS fields;
SELECT depth, outcome(format('bf_agg(%1$s)::text::bloomfilter @> %1$s', repeat('ROW(', depth) || 1 || repeat(')', depth)))
FROM unnest('{8,9}'::int[]) AS depth;
