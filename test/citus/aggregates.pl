# bf_agg and bf_union_agg on a Citus cluster of a coordinator and two workers.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";

use Citus;
use Test::More;

my $coordinator = Citus::start_cluster();

sub query { return $coordinator->safe_psql('postgres', shift) }

query(
	q{
	CREATE TABLE local_events AS
	SELECT n AS id, n % 50000 AS user_id, n % 7 AS day FROM generate_series(1, 200000) AS n;
	CREATE TABLE local_filters AS
	SELECT id % 100 AS id, day, bf_agg(user_id, 1e5) AS f FROM local_events GROUP BY 1, 2;
	CREATE TABLE events AS TABLE local_events;
	CREATE TABLE filters AS TABLE local_filters;
	SET citus.shard_count = 8;
	SELECT create_distributed_table(name, 'id') FROM unnest('{events, filters}'::regclass[]) AS name});

for my $sql (
	'SELECT md5(bf_agg(user_id)::text) FROM events',
	'SELECT md5(bf_agg(user_id, 1e5)::text), count(*) FROM events',
	'SELECT md5(bf_agg(user_id::text, 1e6, 0.001)::text) FROM events',
	q{SELECT md5(bf_agg((user_id, day), bf_create(kind => 'cuckoo'))::text) FROM events},
	q{SELECT md5(bf_agg(user_id, '1e5')::text) FROM events},
	'SELECT md5(bf_agg(user_id, 1e5) FILTER (WHERE day = 9)::text) FROM events',
	'SELECT day, md5(bf_agg(user_id, 1e5)::text) FROM events GROUP BY day ORDER BY day',
	'SELECT day FROM events GROUP BY day HAVING bf_agg(user_id, 1e6) @> 50007 - 50000 ORDER BY day',
	'SELECT id, md5(bf_agg(user_id, 1e5)::text) FROM events WHERE id < 9 GROUP BY id ORDER BY id',
	'SELECT md5(bf_agg(user_id, 1e5)::text) FROM events WHERE id = 5',
	'SELECT md5(bf_agg(user_id, 1e5)::text) FROM events WHERE id = 5 AND id = 6',
	'SELECT md5(bf_agg(user_id, 1e5)::text) FROM events WHERE false',
	'SELECT count(*) FROM events WHERE (SELECT bf_agg(user_id, 1e5) FROM events WHERE day = 1) @> id',
	'SELECT md5(bf_union_agg(f)::text) FROM filters',
	'SELECT day, md5(bf_union_agg(f, 0.5)::text) FROM filters GROUP BY day ORDER BY day',
	'SELECT bf_union_agg(f) IS NULL FROM filters WHERE day = 9')
{
	is(query($sql), query($sql =~ s/\b(events|filters)\b/local_$1/gr), "as on one server: $sql");
	like(query("EXPLAIN (VERBOSE) $sql"), qr/Query: SELECT .*bit_or\(/, "on the workers: $sql");
}

is( query(
		q{SELECT bf_fpr(f) <= 0.01, true = ALL (bf_contains_each(f, ARRAY(SELECT id FROM local_events)))
		FROM (SELECT bf_agg(id, 20000) FROM events) AS built (f)}),
	't|t',
	'too small a capacity keeps all keys and the rate');
is( query('SELECT md5(bf_agg(DISTINCT user_id)::text) FROM events'),
	query('SELECT md5(bf_agg(user_id)::text) FROM local_events'),
	'DISTINCT runs on the coordinator');
is( query(
		q{PREPARE built (integer) AS SELECT md5(bf_agg(user_id, 1e5)::text) FROM events WHERE day = $1;}
		  . 'EXECUTE built(1);' x 8),
	join("\n", (query('SELECT md5(bf_agg(user_id, 1e5)::text) FROM local_events WHERE day = 1')) x 8),
	'a prepared statement');

# Each shard's state here is 200 kB, which the coordinator holds outside Citus's tuplestore.
my $large = 'SELECT md5(bf_agg(id)::text), md5(bf_agg(id, 1e6)::text) FROM events';
my $expected = query($large =~ s/events/local_events/r);
is(query("SET work_mem = '64kB'; SET temp_file_limit = 0; $large"), $expected, 'large states do not spill');
is(query("SET $_; $large"), $expected, "large states with $_")
  for "bloomfilter.cache_size = '1MB'", 'citus.enable_binary_protocol = off';
is(query("BEGIN; DECLARE held SCROLL CURSOR WITH HOLD FOR $large; FETCH held; $large; COMMIT; FETCH FIRST held"),
	join("\n", ($expected) x 3),
	'large states under a cursor that is read twice');
unlike(query('EXPLAIN (VERBOSE) SELECT bf_agg(user_id) FROM local_events'), qr/bit_or/,
	'a local table keeps its plan');

done_testing();
