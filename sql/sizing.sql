-- The calculators, and the estimates read from a filter.
\i test/setup.sql

SELECT fpr, round(bits / 1e6, 3) AS bits_a_key, bf_optimal_hashes(bits, 1e6) AS hashes,
	bits = ceil(-1e6 * ln(fpr) / ln(2::numeric) ^ 2) AS rounded_up,
	bf_capacity(bits, fpr) AS capacity, bf_capacity(bits - 1, fpr) AS with_a_bit_less
FROM unnest(ARRAY[0.01, 0.001]) AS fpr, bf_optimal_bits(1e6, fpr) AS bits;
SELECT round(bf_expected_fpr(9586, 2000, 7)::numeric, 4) AS overfull,
	bf_expected_fpr(9586, 0, 7) AS empty, bf_optimal_hashes(1, 1000) AS at_least_one;

SELECT round(lookups_skipped::numeric, 6) AS skipped, round(net_saving::numeric, 6) AS saving
FROM bf_payoff(0.9, 0.01, 0.2, 1);
SELECT round(false_share::numeric, 4) AS false_share FROM bf_payoff(0.99, 0.01, 0, 0);
SELECT * FROM bf_payoff(1, 0, 1, 3);

-- bf_size is the size of the real thing.
SELECT count(*), bool_and(bf_size(n, fpr, 'blocked', on_full) = length(f::bytea)) AS bf_size,
	bool_and((bf_info(f)).bytes = length(f::bytea)) AS bf_info
FROM unnest('{1,115,1e5}'::float8[]) AS n, unnest('{0.1,0.01,1e-6}'::float8[]) AS fpr,
	unnest('{grow,error,saturate}'::text[]) AS on_full,
	bf_dense(bf_add(bf_create(n, fpr, on_full => on_full), 1)) AS f;
SELECT bf_size(1000) = length(filter_of(1, 1000)::bytea) AS defaults, bf_size(NULL) IS NULL AS null_n;

-- Large filters come within 2% of the mean that the Poisson model of block loads gives.
SELECT fpr, (bf_info(bf_create(1e7, fpr))).hashes / 8 AS blocks_a_key,
	bf_size(1e7, fpr, on_full => 'error') * 8 / 1e7 / mean BETWEEN 0.999 AND 1.02 AS near_the_mean
FROM (VALUES (0.1, 5.99), (0.01, 10.53), (0.001, 16.89), (1e-4, 21.06), (1e-6, 31.59), (1e-9, 47.54))
	AS v (fpr, mean);

-- Estimates, for one layer and for several.
SELECT n, capacity_given, abs(cardinality - n) <= 0.03 * n AS cardinality,
	abs(fpr - measured_fpr(f)) <= 4 * sqrt(fpr / 1e5) + 1e-5 AS fpr,
	(cardinality, fpr) = (bf_cardinality(f), bf_fpr(f)) AS as_the_functions
FROM (VALUES (1, 1), (1000, 1000), (50000, 50000), (50000, 1000)) AS v (n, capacity_given),
	filter_of(1, n, bf_create(capacity_given)) AS f, bf_info(f);

-- A key sets one bit in each of a block's eight words.
SELECT fill * bits AS bits_set FROM bf_info(bf_dense(bf_add(bf_create(bits => 1024), 1)));
SELECT fill, cardinality, fpr FROM bf_info(filter_of(1, 10000, bf_create(bits => 256)));
SELECT bf_cardinality(bf_create(100)), bf_fpr(bf_create(100));
