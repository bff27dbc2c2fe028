-- More keys than the capacity.
\i test/setup.sql

CREATE FUNCTION in_steps(f bloomfilter, n integer, step integer) RETURNS bloomfilter
LANGUAGE plpgsql AS $$
BEGIN
	FOR k IN 1..n BY step LOOP
		f := CASE step WHEN 1 THEN bf_add(f, k) ELSE bf_add_all(f, keys(k, k + step - 1)) END;
	END LOOP;
	RETURN f;
END $$;

-- grow: the rate holds, however the keys arrive.
SELECT way, layers > 1 AS grew, holds(f, 1, n), fpr <= target_fpr AS stated,
	measured_fpr(f) <= target_fpr AS measured
FROM (VALUES
	('bf_agg', 100000, filter_of(1, 100000, bf_create(100))),
	('bf_agg at 0.1', 100000, filter_of(1, 100000, bf_create(100, 0.1))),
	('bf_agg at 1e-4', 100000, filter_of(1, 100000, bf_create(100, 1e-4))),
	('batches', 100000, in_steps(bf_create(100), 100000, 500)),
	('single keys', 3000, in_steps(bf_create(100), 3000, 1)),
	('no capacity', 3000, in_steps(bf_create(), 3000, 1)),
	('exact shape', 3000, in_steps(bf_create(bits => 256, on_full => 'grow'), 3000, 10))
) AS v (way, n, f), bf_info(f);
SELECT bf_add_all(f, keys(1, 5000)) = f AS known_keys_take_no_room
FROM in_steps(bf_create(100), 5000, 100) AS f;

-- error: the capacity always fits, and far more never does.
SELECT count(*), bool_and(layers = 1 AND fpr <= 0.01) AS all_fit
FROM generate_series(1, 2000) AS i,
	bf_info(filter_of(i * 1000, i * 1000 + 114, bf_create(115, on_full => 'error')));
CALL fails($$SELECT filter_of(1, 1000, bf_create(100, on_full => 'error'))$$);
CALL fails($$SELECT in_steps(bf_create(bits => 256, on_full => 'error'), 1000, 1)$$);
SELECT bf_add_all(f, keys(1, 100) || keys(1, 100) || keys(1, 100)) = f AS duplicates_fit
FROM filter_of(1, 100, bf_create(100, on_full => 'error')) AS f;

-- saturate: the size stays and the rate rises.
SELECT layers, bytes = bf_size(100, on_full => 'saturate') AS same_size, holds(f, 1, 1000),
	fpr > 0.5 AS stated, measured_fpr(f) > 0.5 AS measured
FROM filter_of(1, 1000, bf_create(100, on_full => 'saturate')) AS f, bf_info(f);
