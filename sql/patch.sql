-- bf_diff and bf_patch.
\i test/setup.sql

CREATE TABLE versions AS
SELECT kind, change, old, new
FROM unnest('{blocked,classic,counting,cuckoo,fuse}'::text[]) AS kind, bf_create(20000, kind => kind) AS empty,
	filter_of(1, 15000, empty) AS f, LATERAL (SELECT kind = 'fuse' AS is_fixed) AS k, LATERAL (VALUES
	('none', f, f),
	('first keys', empty, filter_of(1, 100, empty)),
	('add to few', filter_of(1, 1000, empty), filter_of(1, 1100, empty)),
	('add', f, CASE WHEN NOT is_fixed THEN bf_add_all(f, keys(-100, -1)) END),
	('remove', f, CASE WHEN kind IN ('counting', 'cuckoo') THEN bf_remove_all(f, keys(1, 100)) END),
	('grow', f, CASE WHEN NOT is_fixed THEN bf_add_all(f, keys(15001, 40000)) END),
	('rebuild', f, filter_of(50000, 60000, bf_create(kind => kind))),
	('other kind', filter_of(1, 100), f)) AS v (change, old, new)
WHERE new IS NOT NULL;

SELECT change, count(*) AS kinds, bool_and(bf_patch(old, patch) = new) AS forward,
	bool_and(bf_patch(new, bf_diff(new, old)) = old) AS backward,
	bool_and(length(patch) <= length(new::bytea) + 26) AS at_most_the_value,
	string_agg(kind, ',' ORDER BY kind COLLATE "C") FILTER (WHERE length(patch) <= 100 * 40) AS within_4000_bytes
FROM versions, bf_diff(old, new) AS patch GROUP BY change ORDER BY change COLLATE "C";

-- The key that makes a layer dense costs no more than any other.
SELECT get_byte(old::bytea, 4) AS old_version, get_byte(new::bytea, 4) AS new_version,
	length(bf_diff(old, new)) < 70 AS small, bf_patch(old, bf_diff(old, new)) = new AS same
FROM filter_of(1, 108, bf_create(1000)) AS old, bf_add(old, 109) AS new;

SELECT bf_diff(NULL, bf_create()), bf_patch(bf_create(), NULL);

CREATE TABLE one AS SELECT old, new, bf_diff(old, new) AS patch FROM versions WHERE (kind, change) = ('blocked', 'add');
CALL fails('SELECT bf_patch(bf_create(), patch) FROM one');
CALL fails('SELECT bf_patch(new, patch) FROM one');
CALL fails('SELECT bf_patch(old, new::bytea) FROM one');
CALL fails('SELECT bf_patch(old, set_byte(patch, 4, 9)) FROM one');
CALL fails('SELECT bf_patch(old, set_byte(patch, 99, get_byte(patch, 99) # 1)) FROM one');
SELECT DISTINCT outcome(format('SELECT bf_patch(old, substr(patch, 1, %s)) FROM one', size)) AS cut_short
FROM generate_series(0, 40) AS size;
