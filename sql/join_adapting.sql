-- Join filters follow the rows that arrive: in size, in order, and in whether they run at all.
\i test/join_setup.sql
\i test/join_tables.sql
SET bloomfilter.join_filters = on;
SET join_collapse_limit = 1;

-- The planner expects one row of this, however many there are.
CREATE FUNCTION multiples(step integer, count integer) RETURNS SETOF integer LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
	RETURN QUERY SELECT generate_series(0, step * (count - 1), step);
END $$;
CREATE TABLE sorted AS SELECT id, id % 1000 AS a FROM generate_series(0, 99999) AS id;
ANALYZE sorted;

-- A filter that removes nothing switches off, unless it is forced.
\set all_match 'SELECT count(*) FROM sorted JOIN dim ON a = k'
SELECT switched_off, removed, tested < 10000 AS tests_few, tested + bypassed > 99000 AS adds_up
FROM filters(analyzed(:'all_match'));
SET bloomfilter.join_filters = force;
SELECT switched_off, removed, tested FROM filters(analyzed(:'all_match'));
SET bloomfilter.join_filters = on;

-- So does one that removes a twentieth, but not one that removes half.
SELECT share, switched_off
FROM unnest('{0.05, 0.5}'::numeric[]) AS share,
	filters(analyzed(format('%s WHERE k %% 20 >= %s', :'all_match', (20 * share)::integer)));

-- In a sorted table it switches on again for the rows that do not match.
\set first_match 'SELECT count(*) FROM sorted JOIN multiples(1, 10000) k ON id = k'
SELECT * FROM compare(:'first_match');
SELECT switched_off, removed > 80000 AS removes_the_rest FROM filters(analyzed(:'first_match'));

-- A rescan with another filter gets a new try.
SELECT switched_off, removed > 98000 AS removes_in_second_loop
FROM filters(analyzed($$SELECT (SELECT count(*) FROM sorted JOIN multiples(1, p) k ON a = k)
	FROM unnest('{1000, 10}'::integer[]) p$$));

-- The filter that removes most goes first, whichever join it is from.
SELECT x, y, number, tested > 80000 AS goes_first
FROM (VALUES (2, 50), (50, 2)) AS steps (x, y),
	filters(analyzed(format('SELECT count(*) FROM sorted JOIN multiples(%s, %s) x ON a = x
		JOIN multiples(%s, %s) y ON id = y', x, 1000 / x, y, 100000 / y)));

-- The size follows the keys that arrive, and few absent keys pass. Every 97th number is too sparse
-- for an exact filter, and every 5th is not.
CREATE FUNCTION sized(step integer, count integer, OUT matches text, OUT size bigint, OUT rate numeric)
LANGUAGE sql AS $$
	SELECT answer, size, 1 - removed / (100000 - least(count, ceil(100000.0 / step)))
	FROM format('SELECT count(*) FROM sorted JOIN multiples(%s, %s) k ON id = k', step, count) AS query,
		compare(query), filters(analyzed(query))
$$;
SET bloomfilter.join_filters = force;
SELECT count, matches, size BETWEEN count AND 3 * count AS fits, rate < 0.01 AS rate_is_low
FROM unnest('{3000, 10000, 100000}'::integer[]) AS count, sized(97, count);
SELECT count, matches, size <= count + 8 AS fits, rate = 0 AS is_exact
FROM unnest('{1, 100, 20000}'::integer[]) AS count, sized(5, count);

-- It stays small if the planner expects far more, or if the keys repeat.
SELECT size < 100 AS is_small
FROM filters(analyzed('SELECT count(*) FROM sorted JOIN fact USING (id) WHERE fact.id + 0 < 10'));
SELECT size < 100 AS is_small
FROM filters(analyzed('SELECT count(*) FROM sorted JOIN multiples(1, 90000) k ON id = k % 10'));

-- It takes at most half of the memory for filters, and loses no key when it is too small for them.
-- There is room to buffer 4,096 keys.
SET work_mem = '128kB';
SELECT count, matches, size <= 65536 AS within_limit, rate < 0.01 AS rate_is_low
FROM unnest('{4096, 4097, 20000, 150000}'::integer[]) AS count, sized(97, count);
SET hash_mem_multiplier = 8;
SELECT matches, size BETWEEN 65537 AND 8 * 65536 AS within_limit, rate < 0.01 AS rate_is_low FROM sized(97, 150000);
