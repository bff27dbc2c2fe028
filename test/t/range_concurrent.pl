# A range index finds every visible row beside concurrent writers, builds and VACUUM, on a primary,
# on its standby, and after a promotion.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use RangeIndex;
use Test::More;

my $primary = start_node('primary', allows_streaming => 1);

create_logs($primary);

my $standby = start_standby($primary);
my $own_reader = "BEGIN;\nSELECT copy_logs();\n$LOG_READER\nCOMMIT;";
my $old_reader = "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 2 ms\n$LOG_READER\nEND;";
my $standby_readers = start_clients($standby, '-T 2 -R 100', $LOG_READER, $old_reader);
my $clients = start_clients($primary, '-c 4 -t 90', @LOG_WRITERS, $own_reader, $old_reader);

finish_clients($clients, 'writers and readers on the primary');
finish_clients($standby_readers, 'readers on the standby find the newest rows');
cmp_ok(log_segments($primary), '>=', 5, 'the index grew meanwhile');
finds_all_logs($primary, 'primary');
catch_up($primary, $standby);

my $info = "SELECT bf_index_info('logs_keys')";

is($standby->safe_psql('postgres', $info), $primary->safe_psql('postgres', $info),
	'the standby has the same filters');
finds_all_logs($standby, 'standby');

# The primary does not wait for this snapshot, and builds an index without a row that it sees.
my $key = $primary->safe_psql('postgres', 'SELECT quote_literal(k) FROM logs ORDER BY id DESC LIMIT 1');
my $old = $standby->background_psql('postgres');

$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SET enable_seqscan = off; SELECT 1');
$primary->poll_query_until('postgres', 'SELECT backend_xmin IS NOT NULL FROM pg_stat_replication');
$primary->safe_psql('postgres', "DELETE FROM logs WHERE k = $key; REINDEX INDEX CONCURRENTLY logs_keys");
catch_up($primary, $standby);
like($old->query_safe("EXPLAIN SELECT FROM logs WHERE k = $key"), qr/Index Scan on logs_keys/,
	'an older snapshot on the standby plans to use a newer index');
is($old->query_safe("SELECT count(*) FROM logs WHERE k = $key"), 1, '... yet finds the deleted row');
$old->quit;

$standby->promote;
$standby->safe_psql('postgres', 'INSERT INTO logs SELECT FROM generate_series(1, 1000)');
finds_all_logs($standby, 'promoted');
$standby->stop;

$primary->safe_psql('postgres', 'TRUNCATE logs');
$clients = start_clients($primary, '-c 4 -T 2 -R 150', @LOG_WRITERS, $LOG_READER, $old_reader);

my $maintainer = start_clients($primary, '-T 2', 'REINDEX INDEX CONCURRENTLY logs_keys', 'VACUUM logs');

finish_clients($maintainer, 'REINDEX CONCURRENTLY and VACUUM under writes');
finish_clients($clients, '... give no reader a wrong answer');
finds_all_logs($primary, 'rebuilt');

done_testing();
