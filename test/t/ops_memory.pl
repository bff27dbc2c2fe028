# Memory stays flat over many calls in one statement, and in one transaction.
# test/slow/memory.pl runs this with ten million calls of each.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use Test::More;
use Operations qw(start_node is_wanted);

my $calls = $ENV{CALLS} // 30000;
my $node = start_node('main');

# The smallest leak, 16 bytes a call, comes to several times this.
my $ALLOWED_GROWTH = 100_000;

$node->safe_psql(
	'shop', q{
	CREATE EXTENSION bloomfilter;
	CREATE FUNCTION memory() RETURNS numeric
	RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts);

	CREATE FUNCTION one(settings bloomfilter, key anyelement) RETURNS bloomfilter IMMUTABLE
	LANGUAGE sql AS 'SELECT bf_dense(bf_agg(key, settings))';

	-- Two rows, so that calls alternate between filters of unlike headers.
	CREATE TABLE filters (n integer, small bloomfilter, stored bloomfilter, packed bloomfilter);
	ALTER TABLE filters ALTER packed SET STORAGE main;
	INSERT INTO filters
	SELECT n, one(bf_create(9 + n), 1), one(bf_create(2e4 + n), 1), one(bf_create(2000 + n), 1)
	FROM generate_series(1, 2) AS n;

	CREATE TABLE keys (k integer);
	INSERT INTO keys VALUES (1);
	CREATE INDEX keys_k ON keys USING bloomfilter (k)});

my $counting = q{one(bf_create(9, kind => 'counting'), 1)};
my %expressions = (
	'probe of small filters' => 'f.small @> i',
	'probe of stored filters' => 'f.stored @> i',
	'probe of compressed filters' => 'f.packed @> i',
	'probe of bytes' => 'bf_contains(f.small::bytea, i) OR bf_contains(f.packed::bytea, i)',
	'describe stored filters' => 'bf_fpr(f.stored) + bf_cardinality(f.packed)',
	'probe with text' => 'f.small @> i::text',
	'probe with a row' => q{one(bf_create(), (1, 'a'::text)) @> (i, 'a')},
	'probe with jsonb' => q{one(bf_create(), jsonb '1') @> jsonb_build_object('a', i)},
	'probe with a hash key' => q{one(bf_create(hash_key => 'k'), 1) @> i},
	'probe of an index' => q{bf_index_contains('keys_k', i)},
	'probe with an array' => 'bf_contains_each(f.stored, ARRAY[i, 1])',
	'count and remove' => "bf_count(bf_remove($counting, i), i)",
	'add' => 'bf_add_all(bf_add(f.small, i), ARRAY[-i])',
	'unite and intersect' => 'f.small || bf_intersect(f.small, f.small)',
	'sparse values' => '(bf_add(bf_create(1000), i) || bf_add(bf_create(1000), -i)) @> i',
	'overlap and patch' => 'bf_overlap(bf_patch(f.small, bf_diff(f.small, bf_add(f.small, i))), bf_add(bf_create(1000), i))',
	'create and describe' => 'bf_info(bf_create(f.n))',
	'input and output' => 'f.small::text::bloomfilter::bytea::bloomfilter',
	'shard' => 'bf_shard(i, 9) + bf_shard((i, 1), 9)');

# Each gives the growth after the first tenth of the calls, in which caches fill.
sub in_a_query
{
	my ($aggregate) = @_;

	return qq{
		SELECT max(bytes) - min(bytes), $aggregate IS NULL
		FROM (
			SELECT *, CASE WHEN i % ($calls / 20) = 0 THEN memory() END AS bytes
			FROM (SELECT generate_series(1, $calls / 2) AS i) AS s LEFT JOIN filters ON true) AS f};
}

sub in_a_loop
{
	my ($statement) = @_;

	return qq{
		CREATE FUNCTION pg_temp.growth() RETURNS numeric LANGUAGE plpgsql AS \$\$
		DECLARE
			f record;
			ignored boolean;
			early numeric;
			late numeric;
		BEGIN
			FOR f IN TABLE filters LOOP
				FOR i IN 1 .. $calls / 2 LOOP
					$statement;
					CONTINUE WHEN i NOT IN ($calls / 10, $calls / 2);
					late := memory();
					early := coalesce(early, late);
				END LOOP;
			END LOOP;
			RETURN late - early;
		END \$\$;
		SELECT pg_temp.growth()};
}

sub stays_flat
{
	my ($name, $sql) = @_;

	return unless is_wanted($name);

	my ($growth) = split /\|/, $node->safe_psql('shop', "SET jit = off; $sql");

	cmp_ok($growth, '<', $ALLOWED_GROWTH, "$name: $growth bytes over $calls calls");
	return;
}

for my $name (sort keys %expressions)
{
	stays_flat("query, $name", in_a_query("count($expressions{$name})"));
	stays_flat("loop, $name", in_a_loop("ignored := ($expressions{$name}) IS NULL"));
}
stays_flat('query, aggregate', in_a_query(q{bf_agg((i % 100, 'a'::text), 1000)}));
stays_flat('query, union aggregate', in_a_query('bf_union_agg(f.small)'));
stays_flat('statements', in_a_loop('PERFORM bf_agg(k) FROM keys WHERE k <@ f.small'));

# A filter of 1.3 MB, and 20 partitions with enough rows that each would load or copy it.
$node->safe_psql(
	'shop', q{
	CREATE TABLE large AS SELECT n, one(bf_create(1e6), n) AS f FROM generate_series(1, 8) AS n;
	CREATE TABLE parted (k integer, part integer) PARTITION BY LIST (part);
	SELECT format('CREATE UNLOGGED TABLE p%s PARTITION OF parted FOR VALUES IN (%1$s)', n)
	FROM generate_series(0, 19) AS n \gexec
	INSERT INTO parted SELECT k, k % 20 FROM generate_series(1, 180000) AS k;
	ANALYZE large, parted;
	CREATE FUNCTION computed() RETURNS bloomfilter STABLE LANGUAGE plpgsql
	AS 'BEGIN RETURN one(bf_create(1e5), 1); END'});

# What a query holds when it has returned its row, and what is left once it is closed.
sub holds_under
{
	my ($name, $limit, $query, $settings) = @_;

	return unless is_wanted($name);

	my ($before, $held, $after) = (
		split /\n/,
		$node->safe_psql(
			'shop', qq{
			SET jit = off; SET work_mem = '64kB'; ${\ ($settings // '')};
			BEGIN;
			DECLARE warm CURSOR FOR $query; MOVE warm; CLOSE warm;
			SELECT memory();
			DECLARE measured CURSOR FOR $query; MOVE measured;
			SELECT memory();
			CLOSE measured;
			SELECT memory()}));

	cmp_ok($held - $before, '<', $limit, "$name: holds " . ($held - $before) . ' bytes');
	cmp_ok($after - $before, '<', $ALLOWED_GROWTH, "$name: no filter is left");
	return;
}

my $stored = '(SELECT f FROM large WHERE n = 1)';

holds_under('partitions, by pages', 2.5e6, "SELECT count(*) FROM parted WHERE $stored @> k");
holds_under('partitions, by rows', 2.5e6, "SELECT count(*) FROM parted WHERE $stored @> k + 0");
holds_under('partitions, computed', 1.5e6, 'SELECT count(*) FROM parted WHERE computed() @> k');
holds_under('partitions, constant', 2e6,
	'SELECT count(*) FROM parted WHERE one(bf_create(1e5), 1) @> k');
holds_under(
	'budget, stored and materialized', 7e6,
	q{SELECT (SELECT count(*) FROM generate_series(1, 3) AS k WHERE NOT EXISTS (
			SELECT FROM (SELECT f || f FROM large WHERE n < 3 OFFSET 0) AS c (f) WHERE f @> -k)),
		(SELECT count(*) FROM large, generate_series(1, 500) AS k WHERE f @> k)},
	q{SET bloomfilter.cache_size = '3MB'});

done_testing();
