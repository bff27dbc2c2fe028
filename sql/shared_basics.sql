-- Shared filters: creating, adding, probing, growing, describing and resetting.
\i test/setup.sql

CREATE FUNCTION trues(answers boolean[]) RETURNS integer LANGUAGE sql AS $$
	SELECT cardinality(array_positions(answers, true))
$$;

SELECT bf_shared_create('seen');
SELECT * FROM bf_shared_info('seen') \gx
SELECT bf_shared_contains('seen', 'a'), bf_shared_contains_each('seen', ARRAY[1, NULL]),
	bf_shared_export('seen') = bf_create(1e5) AS exports_empty;
SELECT bf_shared_add('seen', 'a'), bf_shared_add('seen', 'a'), bf_shared_add('seen', NULL),
	bf_shared_contains('seen', 'a'), bf_shared_contains('seen', 'b');
SELECT bf_shared_add_each('seen', '[0:1][1:3]={{a, b, NULL}, {b, c, c}}'::text[]),
	bf_shared_add_each('seen', '{}'::text[]), bf_shared_contains_each('seen', '{c, NULL, d}');
CALL fails($$SELECT bf_shared_add('seen', 1)$$);
CALL fails($$SELECT bf_shared_contains('seen', 1)$$);

-- An add is not rolled back and holds no lock. A reset is rolled back.
BEGIN;
SELECT bf_shared_add('seen', 'kept');
SELECT count(bf_shared_add('seen', n::text)), bool_and(bf_shared_contains('seen', 'a'))
FROM generate_series(1, 1000) AS n;
SELECT count(*) AS locks, pg_current_xact_id_if_assigned() AS xid
FROM pg_locks WHERE 'seen'::regclass IN (relation, objid) AND pid = pg_backend_pid();
SELECT bf_shared_reset('seen');
SELECT bf_shared_contains('seen', 'kept');
ROLLBACK;
SELECT bf_shared_contains('seen', 'kept');

-- A statement of many calls keeps its lock between them. It may change filters, meet a reset, roll
-- back to a savepoint, and commit.
SELECT bf_shared_create('other');
SELECT count(*) FILTER (WHERE bf_shared_add(CASE WHEN n % 3 = 0 THEN 'other' ELSE 'seen' END::regclass, 'x'))
FROM generate_series(1, 1000) AS n;
DO $$
BEGIN
	FOR n IN 1..600 LOOP
		BEGIN
			ASSERT bf_shared_add('other', n % 200 || 'y') = (n <= 200 OR n > 400);
			RAISE division_by_zero;
		EXCEPTION WHEN division_by_zero THEN
			IF n = 400 THEN
				PERFORM bf_shared_reset('other');
			END IF;
		END;
		IF n % 250 = 0 THEN
			COMMIT;
		END IF;
	END LOOP;
END $$;

-- A reset also forgets a key type that came from the first key.
SELECT bf_shared_reset('seen');
SELECT bf_shared_add('seen', 1), bf_shared_add('seen', 1::bigint), bf_shared_add('seen', 1.0),
	bf_shared_add('seen', '1');

-- A bad key anywhere in an array adds none of it.
CALL fails($$SELECT bf_shared_add_each('seen', keys(2, 2000)::text[] || 'x'::text)$$);
SELECT bf_shared_contains('seen', 2);

-- Within its capacity a filter has the bytes of bf_agg, and answers as a value that takes the same
-- keys one at a time.
CREATE FUNCTION agrees(settings bloomfilter, count integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	filter regclass := bf_shared_create('agreeing', settings);
	batch bigint[] := ARRAY(SELECT abs(hashint4(n) % count) FROM generate_series(1, count) AS n);
	answers boolean[] := bf_shared_add_each(filter, batch);
	value bloomfilter := bf_dense(bf_add(settings, batch[1]));
BEGIN
	FOR n IN 2..count LOOP
		ASSERT answers[n] = NOT value @> batch[n];
		value := bf_add(value, batch[n]);
	END LOOP;
	ASSERT answers[1] AND bf_shared_export(filter) = value;
	ASSERT bf_shared_contains_each(filter, keys(-count, count)) = bf_contains_each(value, keys(-count, count));
	ASSERT (SELECT (layers, bits, hashes, fill, cardinality, fpr, keyed) FROM bf_shared_info(filter))
		= (SELECT (layers, bits, hashes, fill, cardinality, fpr, keyed) FROM bf_info(value));
	DROP TABLE agreeing;
	RETURN true;
END $$;
SELECT name, agrees(settings, 3000)
FROM (VALUES
	('one page', bf_create(3000, 0.05)),
	('three blocks a key', bf_create(3000, 1e-6)),
	('five blocks a key', bf_create(3000, 1e-10)),
	('keyed', bf_create(3000, hash_key => 'secret')),
	('no growth', bf_create(3000, on_full => 'error')),
	('saturated', bf_create(100, on_full => 'saturate')),
	('sixteen blocks a key', bf_create(bits => 256 * 1000, hashes => 128))
) AS cases (name, settings);

SELECT bf_shared_create('large', bf_create(1e6));
SELECT trues(bf_shared_add_each('large', keys(1, 1000000))) > 990000 AS nearly_all_new;
SELECT bf_shared_export('large') = filter_of(1, 1000000, bf_create(1e6)) AS same_bytes,
	pg_total_relation_size('large') < 1.15 * bf_size(1e6) AS is_small;

-- The rate holds at 100 times the capacity, though the growth was rolled back. Repeats take no room.
SELECT bf_shared_create('grown', bf_create(2000));
BEGIN;
SELECT trues(bf_shared_add_each('grown', keys(1, 200000))) > 198000 AS nearly_all_new;
ROLLBACK;
VACUUM grown;
SELECT bf_shared_export('grown') AS before \gset
SELECT trues(bf_shared_add_each('grown', keys(1, 200000))) AS new,
	trues(bf_shared_contains_each('grown', keys(1, 200000))) AS found,
	trues(bf_shared_contains_each('grown', keys(-100000, -1))) < 1000 AS measured_rate_holds;
SELECT layers, fpr <= target_fpr AS rate_holds, abs(cardinality / 2e5 - 1) < 0.02 AS counts,
	bf_shared_export('grown') = :'before' AS unchanged, holds(bf_shared_export('grown'), 1, 200000)
FROM bf_shared_info('grown');

SELECT bf_shared_create('shaped', bf_create(bits => 2560, hashes => 128, on_full => 'grow'));
SELECT trues(bf_shared_add_each('shaped', keys(1, 20000))) > 19800 AS nearly_all_new;
SELECT layers > 1 AS grew, fpr <= target_fpr AS rate_holds FROM bf_shared_info('shaped');

-- Without growth it takes its whole capacity, and refuses keys before the rate would break.
SELECT bf_shared_create('fixed', bf_create(3e5, on_full => 'error'));
SELECT trues(bf_shared_add_each('fixed', keys(1, 300000))) > 297000 AS nearly_all_new;
CALL fails($$SELECT bf_shared_add_each('fixed', keys(300001, 330000))$$);
SELECT layers, fpr <= target_fpr AS rate_holds, bf_shared_add('fixed', 1) FROM bf_shared_info('fixed');

-- Names are read as in SQL, and a reset keeps the settings.
SELECT bf_shared_create('Scratch . "It''s; odd"', bf_create(500, 1e-4, key_type => 'uuid', hash_key => 'k'),
	'36 hours', unlogged => true) AS odd \gset
SELECT bf_shared_add(:'odd', md5('a')), bf_shared_export(:'odd') @> md5('a')::uuid AS exported;
SELECT bf_shared_reset(:'odd');
SELECT key_type, capacity, target_fpr, keyed, cardinality, extract(epoch FROM "window") / 3600 AS hours, unlogged
FROM bf_shared_info(:'odd');
SELECT bf_shared_export(:'odd') = bf_create(500, 1e-4, key_type => 'uuid', hash_key => 'k') AS same_key;
SELECT bf_shared_reset(:'odd', hash_key => 'other');
SELECT bf_shared_export(:'odd') = bf_create(500, 1e-4, key_type => 'uuid', hash_key => 'other') AS new_key;

-- Anyone may read a trigger's arguments, so the hash key is not among them.
SELECT (bf_info(substring(pg_get_triggerdef(oid) FROM 'x([0-9a-f]{64,})')::bloomfilter)).keyed
FROM pg_trigger WHERE tgrelid = :'odd'::regclass AND tgnargs > 0;

CALL fails($$SELECT bf_shared_create('seen')$$);
CALL fails($$SELECT bf_shared_create(NULL)$$);
CALL fails($$SELECT bf_shared_create('two words')$$);
CALL fails($$SELECT bf_shared_create('pg_temp.f')$$);
CALL fails($$SELECT bf_shared_create('f', bf_create(kind => 'cuckoo'))$$);
CALL fails($$SELECT bf_shared_create('f', filter_of(1, 10))$$);
CALL fails($$SELECT bf_shared_create('f', bf_create(on_full => 'error'))$$);
CALL fails($$SELECT bf_shared_create('f', "window" => '1 month')$$);
CALL fails($$SELECT bf_shared_create('f', "window" => '0')$$);
CALL fails($$SELECT bf_shared_create('f', "window" => '2000000000 days')$$);
CALL fails($$SELECT bf_shared_create('f', bf_create(3.5e8), '1 day')$$);
CALL fails($$SELECT bf_shared_reset('seen', 'key')$$);
CALL fails(format('SELECT bf_shared_reset(%L, %L)', :'odd', ''));
