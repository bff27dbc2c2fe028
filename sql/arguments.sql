-- A bad argument gives an error that names it.
\i test/setup.sql

CALL fails($$SELECT bf_create(0)$$);
CALL fails($$SELECT bf_create(-1)$$);
CALL fails($$SELECT bf_create('NaN')$$);
CALL fails($$SELECT bf_create(1e18)$$);
CALL fails($$SELECT bf_create('Infinity')$$);
CALL fails($$SELECT bf_create(1e9)$$);
CALL fails($$SELECT bf_create(100, 0)$$);
CALL fails($$SELECT bf_create(100, 1)$$);
CALL fails($$SELECT bf_create(100, 'NaN')$$);
CALL fails($$SELECT bf_create(100, 9e-11)$$);
SELECT holds(filter_of(1, 100, bf_create(100, fpr)), 1, 100) FROM unnest('{1e-10,0.999999}'::float8[]) AS fpr;

-- Swapped arguments.
CALL fails($$SELECT bf_create(0.01, 1000)$$);
CALL fails($$SELECT bf_agg(1, 0.01, 1000)$$);
CALL fails($$SELECT bf_agg(1, 0.01)$$);
CALL fails($$SELECT bf_agg(1, NULL, 1000)$$);

-- The other functions share those checks.
SELECT arguments, outcome(format('bf_agg(1, %s)', arguments)) AS bf_agg,
	outcome(format('bf_size(%s)', arguments)) AS bf_size
FROM unnest(ARRAY['0', '-1', '''NaN''', '1e18', '1e9', '100, 0', '100, 1', '100, ''NaN''']) AS arguments;

-- The hint, which lists the kinds, is left out.
\set VERBOSITY terse
SELECT bf_create(kind => 'block');
\set VERBOSITY default
CALL fails($$SELECT bf_create(on_full => 'growing')$$);
CALL fails($$SELECT bf_create(key_type => 'point')$$);
CALL fails($$SELECT bf_create(key_type => 'record')$$);
CALL fails($$SELECT bf_create(key_type => '-')$$);
CALL fails($$SELECT bf_create(key_type => '4000000000')$$);
CALL fails($$SELECT bf_create(hash_key => '')$$);
CALL fails($$SELECT bf_create(hash_key => repeat('k', 256)::bytea)$$);
CALL fails($$SELECT bf_create(hashes => 8)$$);
CALL fails($$SELECT bf_create(100, bits => 256)$$);
CALL fails($$SELECT bf_create(bits => 100)$$);
CALL fails($$SELECT bf_create(bits => 256, hashes => -8)$$);
SELECT bits, outcome(format('bf_create(bits => %L)', bits))
FROM unnest('{0,-256,256.5,NaN,4294967552,4026531840}'::float8[]) AS bits;

CALL fails($$SELECT bf_shard(1, 0)$$);
CALL fails($$SELECT bf_union(bf_create(), bf_create(), 0)$$);
CALL fails($$SELECT bf_union_agg(bf_create(), 'NaN')$$);
CALL fails($$SELECT bf_optimal_bits(0, 0.01)$$);
CALL fails($$SELECT bf_optimal_bits(1e19, 0.01)$$);
CALL fails($$SELECT bf_optimal_hashes(100, 'Infinity')$$);
CALL fails($$SELECT bf_optimal_hashes(1e12, 1)$$);
CALL fails($$SELECT bf_capacity(1e30, 0.01)$$);
CALL fails($$SELECT bf_capacity(100, 1)$$);
CALL fails($$SELECT bf_expected_fpr(100, 10, 0)$$);
CALL fails($$SELECT bf_payoff(90, 0.01, 1, 1)$$);
CALL fails($$SELECT bf_payoff(0.9, 0.01, -1, 1)$$);
