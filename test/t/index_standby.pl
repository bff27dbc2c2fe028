# A standby finds every key that it can see, while it replays and after its promotion.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = start_node('primary', allows_streaming => 1);

create_table($primary);

my $standby = start_standby($primary);
my $readers = start_clients($standby, '-c 2 -T 3', $READER);
my $writers = start_clients($primary, '-c 2 -t 150 -R 120', $WRITER);

finish_clients($writers, 'writers on the primary');
finish_clients($readers, 'readers on the standby find the newest keys');
catch_up($primary, $standby);
cmp_ok(index_layers($standby), '>=', 4, 'the index grew meanwhile');
is_complete($standby, 'standby');

my $digest = "SELECT md5(bf_index_export('t_k')::bytea)";

is($standby->safe_psql('postgres', $digest), $primary->safe_psql('postgres', $digest),
	'both have the same bits');

# The primary does not wait for this snapshot, and builds an index without a key that it sees.
my $key = $primary->safe_psql('postgres', 'SELECT quote_literal(k) FROM t ORDER BY id DESC LIMIT 1');
my $old = $standby->background_psql('postgres', on_error_stop => 0);

$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SET enable_seqscan = off; SELECT 1');
$primary->poll_query_until('postgres', 'SELECT backend_xmin IS NOT NULL FROM pg_stat_replication');
$primary->safe_psql('postgres', "DELETE FROM t WHERE k = $key; REINDEX INDEX CONCURRENTLY t_k");
catch_up($primary, $standby);
is($standby->safe_psql('postgres', "SELECT bf_index_contains('t_k', $key)"),
	'f', 'the new index lacks a deleted key');
like($old->query_safe("EXPLAIN SELECT FROM t WHERE k = $key"), qr/Index Scan on t_k/,
	'an older snapshot plans to use it');
is($old->query_safe("SELECT count(*) FROM t WHERE k = $key"), 1, '... yet finds the row');
$old->query("SELECT bf_index_contains('t_k', $key)");
ok($standby->log_contains(qr/index "t_k" is too new for this snapshot/),
	'... and is refused by bf_index_contains');
$old->quit;

$primary->safe_psql(
	'postgres', q{
	CREATE UNLOGGED TABLE fleeting AS SELECT 1 AS k;
	CREATE INDEX fleeting_k ON fleeting USING bloomfilter (k);
	INSERT INTO t DEFAULT VALUES;
});
catch_up($primary, $standby);
like(
	($standby->psql('postgres', "SELECT bf_index_contains('fleeting_k', 1)"))[2],
	qr/cannot access unlogged table "fleeting" during recovery/,
	'an unlogged index is refused');

$standby->promote;
$standby->safe_psql('postgres', 'INSERT INTO t SELECT FROM generate_series(1, 6000)');
is(index_layers($standby), 2, 'the promoted server grows the index');
is_complete($standby, 'promoted');
is( $standby->safe_psql(
		'postgres', "INSERT INTO fleeting VALUES (2); SELECT bf_index_contains('fleeting_k', 2)"),
	't',
	'its unlogged index takes keys');

done_testing();
