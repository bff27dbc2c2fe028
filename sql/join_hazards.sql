-- Queries for which a careless filter would change the result, or add an error.
\i test/join_setup.sql
SET join_collapse_limit = 1;
SET bloomfilter.join_filters = force;

-- Only the row with the id 500 has a divisor of zero.
CREATE TABLE large AS
SELECT id, id % 1000 AS k, id::oid AS object, (id <> 500)::integer AS divisor, date '2000-01-01' + id AS day
FROM generate_series(1, 20000) AS id;
CREATE TABLE small AS SELECT k, k % 10 AS tenth, nullif(k, 5) AS nullable FROM generate_series(0, 99) AS k;
CREATE INDEX ON large (id);
CREATE INDEX ON large (k);
CREATE INDEX ON small (k);
VACUUM ANALYZE large, small;

-- An outer join makes NULLs, from which a key that is not strict makes a value that no table has.
CALL use_only('hashjoin', 'indexonlyscan', 'indexscan');
SET enable_hashagg = off;
SELECT * FROM verify('SELECT sum(n) FROM (SELECT k, count(*) AS n FROM large GROUP BY k) l JOIN (small a LEFT JOIN
	(small b JOIN small c ON coalesce(b.nullable, 777) = c.k) ON a.k = b.k) ON l.k = coalesce(b.nullable, 777)');
RESET enable_hashagg;

-- A lookup's key is a column under another type.
CREATE TABLE objects AS SELECT object FROM large WHERE id <= 3000;
CREATE INDEX ON objects ((object::integer));
ANALYZE objects;
CALL use_only('nestloop', 'mergejoin', 'indexscan');
SELECT * FROM verify('SELECT count(l.id), max(o.object) FROM (SELECT generate_series(-5, 5)) s (k)
	JOIN objects o ON s.k = o.object::integer LEFT JOIN large l ON l.id + 0 = s.k', '{key scan}');

-- A guard repeats the answer of a unique lookup for the same key.
CREATE TABLE unique_keys AS SELECT k, tenth FROM small;
CREATE UNIQUE INDEX ON unique_keys (k);
ANALYZE unique_keys;
CALL use_only('nestloop', 'indexscan');
\set runs 'SELECT count(u.k), sum(tenth) FROM (SELECT nullif(g / 4, 9), g FROM generate_series(1, 800) g OFFSET 0) s (k, g)'
SELECT condition, answer, has(analyzed(query), '@."Answers Repeated" > 0') AS repeats
FROM unnest(ARRAY['true', 'tenth + 0 < 5', 'tenth < g % 7']) AS condition,
	concat(:'runs', ' LEFT JOIN unique_keys u ON u.k = s.k AND ', condition) AS query, verify(query);

-- But not one that the filter of an earlier hash table has shaped.
CALL use_only('nestloop', 'hashjoin', 'indexscan');
SELECT * FROM verify('SELECT array_agg((SELECT count(s.k)
	FROM (SELECT k FROM (SELECT 7 + 0 * g FROM generate_series(1, 100) g OFFSET 0) g (id) JOIN large USING (id) OFFSET 0) s
	RIGHT JOIN (VALUES (p), (p + 1)) w (k) ON w.k = s.k)) FROM generate_series(1, 9) p');

-- Keys whose collations conflict are an error only once the join hashes one.
CREATE TABLE in_c AS SELECT id, id::text COLLATE "C" AS word FROM large;
CREATE TABLE in_posix AS SELECT k, NULL::text COLLATE "POSIX" AS word FROM small;
ANALYZE in_c, in_posix;
CALL use_only('hashjoin', 'seqscan');
SELECT * FROM verify('SELECT count(*) FROM in_c a RIGHT JOIN in_posix b ON a.word = b.word AND id + 0 < 0');

-- A hash join reads one outer row, and no more if its table is then empty.
SELECT * FROM verify('SELECT count(*) FROM (SELECT id FROM large JOIN small ON large.k = small.k AND tenth + 0 = 11
	WHERE 1 / divisor > 0 OFFSET 0) s WHERE id IN (SELECT generate_series(500, 501))');
SELECT * FROM verify('SELECT count(*) FROM (SELECT id FROM large JOIN small ON large.k = small.k + 0
	WHERE 1 / id < 9 OFFSET 0) s WHERE id IN (SELECT generate_series(1001, 1009))', '{page scan}');

-- A loop reads an inner side that is unique only as far as the first match.
CREATE UNIQUE INDEX large_unique ON large (id);
CREATE TABLE wanted AS SELECT 500 AS k;
ANALYZE wanted;
CALL use_only('nestloop', 'seqscan');
SELECT * FROM verify('SELECT count(*) FROM (SELECT k FROM (SELECT 7 OFFSET 0) o (id) JOIN large USING (id)
	WHERE 1 / divisor > 0 OFFSET 0) s JOIN wanted USING (k)');
DROP INDEX large_unique;

-- A merge join ends at the first key past the last of its other side, whichever way it sorts.
CALL use_only('mergejoin', 'indexscan');
SELECT name, v.*
FROM (VALUES
	('ascending', 'SELECT id FROM large JOIN small ON id = small.k AND tenth = 3 WHERE 1 / divisor > 0', '{index scan}'),
	('no keys', 'SELECT id FROM large JOIN small ON id = small.k AND tenth = 11 WHERE 1 / divisor > 0', '{}'),
	('omitted condition', 'SELECT id FROM large l JOIN (SELECT id FROM large WHERE id % 50 = 0 AND id + 0 < 400) s USING (id)
		WHERE 1 / l.divisor > 0', '{}'),
	('descending', 'SELECT l.id FROM large l JOIN objects o ON l.id = o.object::integer AND o.object > 2900
		WHERE 1 / divisor > 0 ORDER BY l.id DESC', '{}')
) AS queries (name, query, wanted), verify(format('SELECT count(*), sum(id) FROM (%s) s', query), wanted::text[]) AS v;

-- A key scan leaves out conditions that fail for rows which no lookup finds.
CALL use_only('nestloop', 'indexscan');
SELECT condition, v.*
FROM unnest(ARRAY[
	'1 / divisor > 0',
	'id % divisor = 0',
	'substr(''abc'', 1, divisor - 1) = ''''',
	'CASE WHEN divisor = 0 THEN ''ab'' ELSE '''' END NOT LIKE ''a\''',
	'CASE WHEN divisor = 0 THEN day > to_date(''never'', ''YYYY'') ELSE true END',
	'CASE WHEN divisor = 0 THEN day > now() + interval ''300000 years'' ELSE true END',
	'CASE WHEN divisor = 0 THEN day > date_trunc(''fortnight'', now()) ELSE true END',
	'CASE WHEN divisor = 0 THEN day > current_date - 2000000000 ELSE true END'
]) AS condition,
	verify('SELECT count(*) FROM small JOIN (SELECT id FROM large WHERE ' || condition || ') l ON id = k - 50', '{guard}') AS v;

-- But it keeps arithmetic on the clock.
SELECT v.* FROM unnest(ARRAY['now() - interval ''150 years''', 'date_trunc(''month'', current_timestamp) - interval ''150 years''',
	'current_date - 50000', '(now() - interval ''150 years'')::date']) AS past,
	verify('SELECT count(*) FROM small JOIN large ON id = small.k + 1 AND day < ' || past, '{guard}') AS v;

-- A value that fails is computed only for a row that passes the index's recheck.
CREATE TABLE shapes AS SELECT k, divisor, circle(point(id * 10, 0), 1) AS shape FROM large WHERE id <= 5000;
CREATE INDEX ON shapes USING gist (shape);
ANALYZE shapes;
CALL use_only('hashjoin', 'indexscan');
SELECT * FROM verify('SELECT count(*) FROM shapes WHERE shape && circle(point(11.9, 1.9), 1) AND divisor = (SELECT k FROM small)');

-- A cursor's row is in one partition, though the scan of the one before it ended on a match.
CREATE TABLE parted (id integer, v integer) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (5000);
CREATE TABLE parted_high PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, 0 FROM large WHERE id <= 10000;
ANALYZE parted;
CALL use_only('seqscan');
BEGIN;
DECLARE c NO SCROLL CURSOR FOR SELECT -id AS negated FROM parted WHERE id IN (7, 7000);
FETCH 2 c;
UPDATE parted SET v = 1 WHERE CURRENT OF c RETURNING *;
ROLLBACK;

-- An operator may ask for the types of its arguments.
CREATE FUNCTION same(anyelement, anyelement) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT LEAKPROOF
AS 'BEGIN RETURN $1 = $2; END';
CREATE OPERATOR === (FUNCTION = same, LEFTARG = anyelement, RIGHTARG = anyelement);
SELECT * FROM verify('SELECT count(*) FROM small WHERE tenth === 3', '{batched condition}');

-- A costed path reads a whole table where the server's own plan makes lookups, which miss its first row.
CREATE TABLE facts AS SELECT id, id % 1000 AS k, (id <> 1)::integer AS divisor FROM generate_series(1, 100000) AS id;
CREATE TABLE dimension AS SELECT k FROM generate_series(0, 999) AS k ORDER BY hashint4(k);
CREATE INDEX ON facts (k);
ANALYZE facts, dimension;
CALL use_only('nestloop', 'hashjoin', 'seqscan', 'indexscan');
SET random_page_cost = 1.1;
SET cpu_index_tuple_cost = 0.2;
SET bloomfilter.join_filters = on;
SELECT name, value, bool_or(has_costed_path(query)) AS is_costed, bool_or(answer LIKE '%BUT%') AS differs
FROM (VALUES
	('condition', 'dimension d JOIN facts f ON f.k = d.k AND %s > 0 AND %s'),
	('placeholder', '(SELECT OFFSET 0) one LEFT JOIN (dimension d JOIN (SELECT k, coalesce(%s, 0) AS id FROM facts) f ON f.k = d.k AND %s) ON true'),
	('outer query', '(SELECT d.k, id, divisor FROM dimension d JOIN facts f ON f.k = d.k AND %2$s OFFSET 0) f JOIN dimension e ON e.k = f.k AND %1$s >= e.k / 1000'),
	('union', 'dimension d JOIN (SELECT k, %s AS id FROM facts UNION ALL SELECT k, id FROM facts) f ON f.k = d.k AND %s')
) AS queries (name, joins), unnest('{divisor, 1 / divisor}'::text[]) AS value, unnest('{8, 12, 16, 50}'::integer[]) AS last,
	format('SELECT count(f.id) FROM ' || joins, value, 'd.k BETWEEN 2 AND ' || last) AS query, verify(query)
GROUP BY name, value ORDER BY name, value DESC;

-- With a LIMIT, such a plan sorts all rows where the server's own reads a few in order.
CREATE INDEX ON facts (id);
CREATE INDEX ON dimension (k);
SELECT value, bool_or(has_costed_path(query)) AS is_costed, bool_or(answer LIKE '%BUT%') AS differs
FROM unnest('{divisor, 1 / divisor}'::text[]) AS value, unnest('{200, 400, 500, 800}'::integer[]) AS count,
	format('SELECT sum(x) FROM (SELECT %s AS x FROM dimension JOIN facts USING (k) WHERE dimension.k < 100
		ORDER BY id DESC LIMIT %s) s', value, count) AS query, verify(query)
GROUP BY value ORDER BY value DESC;

-- Another plan may start a subquery that the server's own never does. Nor can a costed path have its key scans
-- if there is a security barrier anywhere in the statement.
CREATE VIEW barrier WITH (security_barrier) AS SELECT 1 AS x;
CREATE VIEW no_barrier AS SELECT 1 AS x;
SELECT name, value, bool_or(has_costed_path(query)) AS is_costed, bool_or(answer LIKE 'ERROR%BUT%') AS adds_error
FROM (VALUES
	('subquery', 'JOIN (SELECT k, sum(%s) AS s FROM large GROUP BY k) l ON l.k = f.k AND s > 0', 'divisor', '1 / divisor'),
	('CTE', 'JOIN (WITH c AS MATERIALIZED (SELECT k, %s AS s FROM large) TABLE c) l ON l.k = f.k AND s > 0', 'divisor', '1 / divisor'),
	('InitPlan', 'AND f.id > (SELECT %s FROM small)', 'max(k)', 'k'),
	('ties', 'AND f.id > (SELECT k FROM small ORDER BY tenth FETCH FIRST ROW %s)', 'ONLY', 'WITH TIES'),
	('barrier', 'AND f.id > (SELECT max(x) FROM %s)', 'no_barrier', 'barrier')
) AS queries (name, rest, harmless, harmful), unnest(ARRAY[harmless, harmful]) AS value, unnest('{8, 16, 50}'::integer[]) AS last,
	format('SELECT count(f.id) FROM dimension d JOIN facts f ON f.k = d.k AND d.k BETWEEN 2 AND %s %s', last, format(rest, value)) AS query,
	verify(query)
GROUP BY name, value, value = harmful ORDER BY name COLLATE "C", value = harmful;

-- Beneath a LIMIT, the server's own plan stops before the last group, or the last row of a CTE, which has the divisor 0.
SELECT name, value, bool_or(has_costed_path(query)) AS is_costed, bool_or(answer LIKE 'ERROR%BUT%') AS adds_error
FROM (VALUES
	('groups', 'SELECT sum(x) FROM (SELECT d.k, sum(%s) AS x FROM dimension d JOIN facts USING (k)
		WHERE d.k BETWEEN 1 AND %s GROUP BY d.k ORDER BY d.k DESC LIMIT %s) s'),
	('rows', 'WITH c AS MATERIALIZED (SELECT %s AS x FROM dimension d JOIN facts USING (k)
		WHERE d.k BETWEEN 1 AND %s ORDER BY d.k DESC) SELECT sum(x) FROM (TABLE c LIMIT %s) s')
) AS queries (name, template), unnest('{divisor, 1 / divisor}'::text[]) AS value, unnest('{12, 30, 50}'::integer[]) AS last,
	format(template, value, last, last - 2) AS query, verify(query)
GROUP BY name, value ORDER BY name, value DESC;

-- A cached plan loses its costed path as soon as SERIALIZABLE becomes the default.
PREPARE costed AS SELECT count(f.id) FROM dimension d JOIN facts f USING (k) WHERE d.k BETWEEN 2 AND 40;
SELECT plan('EXECUTE costed') -> 'Total Cost' AS first_cost \gset
SELECT set_config('default_transaction_isolation', 'serializable', false);
SELECT plan('EXECUTE costed') -> 'Total Cost' > :'first_cost' AS is_replanned;
RESET default_transaction_isolation;

-- Lookups are kept if the rows of a key lie together, although the table as a whole is in no order.
CREATE TABLE runs AS SELECT id, abs(hashint4(id / 100)) % 1000 AS k FROM generate_series(1, 100000) AS id;
CREATE INDEX ON runs (k);
ANALYZE runs;
SELECT name, has_costed_path(format('SELECT count(f.id) FROM dimension d JOIN %s f USING (k) WHERE d.k BETWEEN 2 AND 40', name))
FROM unnest('{facts, runs}'::text[]) AS name;

-- A scan that stops at its first row is not batched, since it would test a whole page for that row.
SELECT test, has(plan(format('SELECT count(*) FILTER (WHERE %s) FROM small', test)), 'exists (@."Batched Filter")') AS is_batched
FROM unnest(ARRAY[
	'EXISTS (SELECT FROM large WHERE large.k <> small.k)',
	'0 < (SELECT id FROM large WHERE large.k <> small.k LIMIT 1)',
	'0 < (SELECT sum(id) FROM large WHERE large.k <> small.k)']) AS test;
