# Probes, join filters, indexes and shared filters on a Citus cluster. The right answers follow from
# how the rows are generated.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";

use Citus;
use Test::More;

my $coordinator = Citus::start_cluster('bloomfilter.join_filters = on');

sub query { return $coordinator->safe_psql('postgres', shift) }
sub error_of { return ($coordinator->psql('postgres', "\\set VERBOSITY verbose\n" . shift))[2] }

query(
	q{
	CREATE TABLE events AS
	SELECT n AS id, n % 10000 AS user_id, md5(n::text) AS trace, md5((-n)::text) AS request
	FROM generate_series(1, 200000) AS n;
	CREATE TABLE users AS SELECT n AS id, n % 100 AS country FROM generate_series(0, 9999) AS n;
	SET citus.shard_count = 4;
	SELECT create_distributed_table('events', 'id'), create_reference_table('users');
	ANALYZE events, users});

for my $case (
	[ 'a probe', '(SELECT bf_agg(id, 1e4, 1e-9) FROM users WHERE country = 7) @> user_id', qr/Bloom Scan/ ],
	[ 'a join filter', 'user_id IN (SELECT id FROM users WHERE country = 7)', qr/Bloom Join Filter/ ])
{
	my ($name, $condition, $plan) = @$case;
	my $sql = "SELECT count(*) FROM events WHERE $condition";

	is(query($sql), 2000, "$name finds every row");
	like(query("EXPLAIN (ANALYZE) $sql"), qr/Node: .*$plan/s, "$name runs on the workers");
}

query(
	q{
	CREATE INDEX traces ON events USING bloomfilter (trace);
	CREATE INDEX requests ON events USING bloomfilter (request) WITH (pages_per_range = 4);
	INSERT INTO events VALUES (0, 0, md5('0'), md5('0'));
	ANALYZE events});
for my $case ([ 'trace', '77', 77 ], [ 'request', '-77', 77 ], [ 'trace', '0', 0 ], [ 'request', '0', 0 ])
{
	my ($column, $text, $id) = @$case;

	is(query("SELECT id FROM events WHERE $column = md5('$text')"), $id, "row $id is found by its $column");
}
like(query("EXPLAIN SELECT id FROM events WHERE trace = 'none'"), qr/Index Scan on traces_\d+/,
	'a shard uses its index');
like(query("EXPLAIN SELECT id FROM events WHERE request = 'none'"), qr/Index Scan on requests_\d+/,
	'a shard uses its range index');
like(error_of("SELECT $_"), qr/ERROR:  (0A000|55000)/, "$_ refuses the coordinator's empty index")
  for q{bf_index_contains('traces', md5('77'))}, q{bf_index_export('traces')};

is(query(q{SELECT bf_shared_create('seen'); SELECT bf_shared_add('seen', 1), bf_shared_add('seen', 1)}),
	"seen\nt|f", 'a shared filter works on the coordinator');
like(error_of("SELECT $_"), qr/ERROR: .*trigger/, "$_ is refused")
  for q{create_distributed_table('seen', 'id')}, q{create_reference_table('seen')};
is(query(q{SELECT bf_shared_contains('seen', 1)}), 't', 'and it keeps its keys');

done_testing();
