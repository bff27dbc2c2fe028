-- A database as a user of 1.0 could have it. Release 1.0 runs this file, so it can use nothing newer.
CREATE EXTENSION bloomfilter;

CREATE TABLE keys AS SELECT generate_series(1, 20000) AS k;

-- The fixed capacity makes layers that are nearly empty, and the small one makes several layers.
CREATE TABLE filters AS
SELECT kind, variant, bf_agg(k, settings) AS f, max(k) AS last_key
FROM unnest('{blocked, classic, counting, cuckoo, fuse}'::text[]) AS kind,
	LATERAL (VALUES
		('sized', 20000, bf_create(kind => kind)),
		('tiny', 3, bf_create(kind => kind)),
		('roomy', 50, bf_create(1e4, kind => kind)),
		('grown', 3000, bf_create(100, 0.001, kind)),
		('keyed', 500, bf_create(kind => kind, hash_key => 'secret'))) AS v (variant, size, settings)
	JOIN keys ON k <= size
GROUP BY kind, variant;
INSERT INTO filters VALUES
	('blocked', 'blank', bf_create(), 0),
	('blocked', 'empty', bf_create(9, key_type => 'bigint'), 0),
	('blocked', 'parquet', bf_from_parquet(bf_to_parquet((SELECT bf_agg(k) FROM keys)), 'bigint'), 20000),
	('blocked', 'intersected', (SELECT bf_intersect(bf_agg(k, 2e4), bf_agg(k, 2e4) FILTER (WHERE k <= 99)) FROM keys), 99);
CREATE INDEX ON filters USING hash (f);
CREATE INDEX by_cardinality ON filters (bf_cardinality(f));
CREATE INDEX by_rate ON filters (bf_fpr(f));
CREATE TABLE raw_filters AS SELECT kind, f::bytea AS f FROM filters WHERE variant = 'sized';

CREATE TABLE typed AS
SELECT k, k / 7.0 AS a_numeric, k::real / 7 AS a_real, k::float8 / 7 AS a_double, k > 5 AS a_bool,
	'é' || k AS a_text, k::char(8) AS a_bpchar, int4send(k) AS a_bytea, md5(k::text)::uuid AS a_uuid,
	date '2020-01-01' + k AS a_date, time '00:00' + k * interval '1s' AS a_time,
	timetz '00:00+03' + k * interval '1s' AS a_timetz,
	timestamp '2020-01-01' + k * interval '1h' AS a_timestamp, to_timestamp(k) AS a_timestamptz,
	k * interval '1 day' AS an_interval, inet '10.0.0.0' + k AS an_inet,
	lpad(k::text, 12, '0')::macaddr AS a_macaddr, lpad(k::text, 16, '0')::macaddr8 AS a_macaddr8,
	jsonb_build_object('k', ARRAY[k]) AS a_jsonb, ARRAY[k, NULL] AS an_array
FROM keys WHERE k <= 300;
CREATE TABLE typed_filters (name name, f bloomfilter);
DO $$
DECLARE
	name name;
	probes text[];
BEGIN
	FOR name IN SELECT attname FROM pg_attribute WHERE attrelid = 'typed'::regclass AND attnum > 0 LOOP
		EXECUTE format('INSERT INTO typed_filters SELECT %L, bf_agg(%1$I) FROM typed', name);
		EXECUTE format('CREATE INDEX typed_%s ON typed USING bloomfilter (%1$I)', name);
		probes := probes || format(
			'SELECT bool_and(f @> %1$I AND bf_index_contains(''typed_%1$s'', %1$I)) AS found '
			'FROM typed, typed_filters WHERE name = %1$L', name);
	END LOOP;
	EXECUTE 'CREATE VIEW typed_keys AS ' || array_to_string(probes, ' UNION ALL ');
END $$;

CREATE DOMAIN tight AS bloomfilter CHECK (bf_fpr(VALUE) < 0.02);
CREATE TABLE posts (
	id integer PRIMARY KEY,
	tags text[],
	tag_filter bloomfilter GENERATED ALWAYS AS (bf_add_all(bf_create(), tags)) STORED,
	shard integer GENERATED ALWAYS AS (bf_shard(tags[2], 16)) STORED,
	readers tight DEFAULT bf_create(100, kind => 'counting'),
	CHECK (tag_filter @> tags[1]));
INSERT INTO posts (id, tags) SELECT k, ARRAY['all', 't' || k] FROM keys WHERE k <= 500;
CREATE UNIQUE INDEX by_tags ON posts (bf_add_all(bf_create(), tags));
-- These filters are sparse after the update.
CREATE FUNCTION roomy(tags text[]) RETURNS bloomfilter IMMUTABLE RETURN bf_add_all(bf_create(100), tags);
CREATE INDEX by_roomy_tags ON posts (roomy(tags));
CREATE INDEX by_roomy_digest ON posts (md5(bf_add_all(bf_create(100), tags)::bytea));
CREATE INDEX seventh ON posts (id) WHERE tag_filter @> 't7';

CREATE TABLE shards (name text) PARTITION BY LIST (bf_shard(name, 2));
CREATE TABLE shard_0 PARTITION OF shards FOR VALUES IN (0);
CREATE TABLE shard_1 PARTITION OF shards FOR VALUES IN (1);
CREATE INDEX shard_names ON shards USING bloomfilter (name);
INSERT INTO shards SELECT 'n' || k FROM keys WHERE k <= 500;

-- The first index grows by inserts, and the others are built.
CREATE TABLE orders (id bigint, code text);
CREATE INDEX order_ids ON orders USING bloomfilter (id) WITH (capacity = 100, fpr = 1e-4);
INSERT INTO orders SELECT k, 'C' || k FROM keys WHERE k <= 5000;
CREATE INDEX order_codes ON orders USING bloomfilter (lower(code));
CREATE INDEX order_pairs ON orders USING bloomfilter (id, code);
ANALYZE;

-- Between them, the views call every function that SQL can call. Each row of a view in `answers`
-- must stay as 1.0 gave it, false positives included. Each row of one in `truths` is true.
CREATE SCHEMA answers;
CREATE SCHEMA truths;
ALTER VIEW typed_keys SET SCHEMA truths;

CREATE VIEW answers.stored AS
SELECT kind, variant, md5(f::text) AS text, md5(bf_send(f)) AS sent, bf_hash(f), bf_hash_extended(f, 1),
	bf_cardinality(f), bf_fpr(f), bf_info(f)::text AS info,
	md5(bf_contains_each(f, ARRAY(SELECT -k FROM keys))::text) AS absent_keys
FROM filters;
CREATE VIEW answers.counts AS
SELECT kind, variant, sum(bf_count(f, k)) FROM filters, keys
WHERE kind IN ('counting', 'cuckoo') AND k <= 100 GROUP BY kind, variant;
CREATE VIEW answers.compared AS
SELECT a.kind, b.kind AS other, a.f = b.f AS eq, a.f <> b.f AS ne, a.f < b.f AS lt, a.f <= b.f AS le,
	a.f > b.f AS gt, a.f >= b.f AS ge, sign(bf_cmp(a.f, b.f))
FROM filters AS a JOIN filters AS b USING (variant) WHERE variant = 'tiny';
CREATE VIEW answers.parquet AS
SELECT md5(bf_to_parquet(f)) FROM filters WHERE kind = 'blocked' AND variant IN ('sized', 'parquet');
CREATE VIEW answers.sizing AS
SELECT bf_optimal_bits(1e6, 0.01), bf_optimal_hashes(1e7, 1e6), bf_expected_fpr(1e7, 1e6, 7),
	bf_capacity(1e7, 0.01), bf_size(1e6, 0.01, 'cuckoo'), bf_payoff(0.9, 0.01, 1, 100)::text, bf_kernel();
CREATE VIEW answers.shard_numbers AS
SELECT bf_shard(k, 1000) AS of_integer, bf_shard(a_text, 1000) AS of_text, bf_shard((k, a_uuid), 7) AS of_row
FROM typed;
CREATE VIEW answers.indexes AS
SELECT name, md5(bf_index_export(name)::text) AS by_name, md5(bf_index_export(name::regclass)::text) AS by_oid,
	(bf_index_info(name)).layers, (bf_index_info(name::regclass)).target_fpr
FROM unnest('{order_ids, order_codes, order_pairs, shard_0_name_idx}'::text[]) AS name;
CREATE VIEW answers.index_info AS
SELECT key_type, filters, target_fpr, table_rows FROM (SELECT * FROM bf_index_info('order_ids')) AS info;

CREATE VIEW truths.probes AS
SELECT bool_and(f @> k AND k <@ f AND bf_contains(f, k::bigint) AND bf_contained_by(k::numeric, f))
FROM filters JOIN keys ON k <= last_key;
CREATE VIEW truths.scanned AS
SELECT count(*) = 20000 AS holds FROM raw_filters, keys WHERE k <@ f GROUP BY kind;
CREATE VIEW truths.indexed AS
SELECT bool_and(bf_index_contains('order_ids'::regclass, id) AND bf_index_contains('order_codes', lower(code))
	AND bf_index_contains('order_pairs', (id, code)))
FROM orders
UNION ALL SELECT bool_and(bf_index_contains('shard_names', name)) FROM shards;
CREATE VIEW truths.added AS
SELECT true = ALL (bf_contains_each(bf_add(bf_add_all(f, ARRAY[-1, -2]), -3),
	ARRAY(SELECT generate_series(-3, -1) UNION ALL SELECT generate_series(1, last_key)))) AS holds
FROM filters WHERE kind <> 'fuse';
CREATE VIEW truths.removed AS
SELECT g @> 3 AND NOT g @> 1 AND NOT g @> 2 AS holds
FROM filters, bf_remove_all(bf_remove(f, 1), ARRAY[2]) AS g
WHERE kind IN ('counting', 'cuckoo') AND variant = 'roomy';
CREATE VIEW truths.united AS
SELECT bf_union(f, g) @> 50 AND (f || g) @> -1 AND bf_union(f, g, 0.5) @> -1 AS holds
FROM filters, bf_add(bf_create(1e4, kind => kind), -1) AS g WHERE variant = 'roomy' AND kind <> 'fuse'
UNION ALL SELECT bf_union_agg(f) @> 20000 AND bf_union_agg(f, 0.5) @> 20000
FROM filters WHERE variant IN ('sized', 'roomy') GROUP BY kind;
CREATE VIEW truths.converted AS
SELECT bf_intersect(f, f) @> 1 AND bf_from_parquet(bf_to_parquet(f), 'bigint') @> 1
	AND bf_from_bytea(f::bytea) = f AND f::text::bloomfilter = f AS holds
FROM filters WHERE kind = 'blocked' AND variant = 'sized';

CREATE VIEW built AS
SELECT unnest(ARRAY[bf_agg(id), bf_agg(id, 1000), bf_agg(id, 1000, 0.001), bf_agg(id, '1000'::text),
	bf_agg(id, bf_create(kind => 'fuse'))]) AS f
FROM posts WHERE id <= 500;
CREATE MATERIALIZED VIEW kept AS TABLE built;
CREATE FUNCTION is_post(id bigint) RETURNS boolean RETURN (SELECT bool_and(f @> id) FROM kept);
CREATE VIEW truths.aggregates AS
SELECT bool_and(f @> k AND is_post(k)) FROM built, keys WHERE k <= 500;

-- What an IMMUTABLE function gave under 1.0 is stored in these, so it must give the same again.
CREATE VIEW truths.generated AS
SELECT bool_and(tag_filter = bf_add_all(bf_create(), tags) AND shard = bf_shard(tags[2], 16)) FROM posts
UNION ALL SELECT bool_and(bf_shard(name, 2) = 0) FROM shard_0;
