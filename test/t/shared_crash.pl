# No key of a committed add is denied after kill -9, on the primary or on a synchronous standby.
#
# KILLS in the environment is the number of kills under load.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use Crash;
use IPC::Run;
use List::Util 'max';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SharedFilter;
use Test::More;
use Time::HiRes 'usleep';

srand(1);

# The WAL writer is idle, so that what a commit does not flush is lost.
my $primary = start_server(
	'primary', q{
	wal_consistency_checking = all
	wal_writer_delay = 10s
	wal_writer_flush_after = 1GB
	wal_keep_size = 1GB
	max_prepared_transactions = 1
	autovacuum = off
	},
	allows_streaming => 1,
	extra => ['--data-checksums']);

query(
	$primary, q{
	SELECT bf_shared_create('plain', bf_create(20)), bf_shared_create('strict', bf_create(20, 1e-6)),
		bf_shared_create('daily', bf_create(20), '1 day'), bf_shared_create('turning', bf_create(20), '20 ms');
	CREATE TABLE filters AS SELECT unnest('{plain, strict, daily}'::regclass[]) AS filter;
	CREATE FUNCTION add_batch(n integer) RETURNS integer BEGIN ATOMIC
		SELECT fill(filter, 20 * n - 19, 20 * n), fill('turning', 20 * n - 19, 20 * n) FROM filters;
		SELECT n;
	END;
	CREATE TABLE notes (n integer);
});
$primary->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby');

$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 100ms');
$standby->start;
query($primary, "ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");

# Each client prints the number of every batch that it has finished.
sub start_writer
{
	my ($setup, $statement) = @_;
	my $writer = { output => '', errors => '' };
	my $script = "$setup; SELECT format('$statement', n) FROM generate_series(1, 20000) AS n \\gexec\n";

	$writer->{run} = IPC::Run::start([ 'psql', '-XqAt', '-v', 'ON_ERROR_STOP=1', $primary->connstr('postgres') ],
		\$script, \$writer->{output}, \$writer->{errors});
	return $writer;
}

sub last_batch
{
	return max(0, map { $_->{output} =~ /(\d+)\n\z/ } @_);
}

sub check_batches
{
	my ($node, $last, $name) = @_;

	is( query(
			$node, qq{
			SELECT sum(missing(filter, 1, 20 * $last)), bool_and(fpr <= target_fpr)
			FROM filters, bf_shared_info(filter)}),
		'0|t',
		"$name has the keys of all $last committed batches");
	return;
}

sub check_after_kill
{
	my ($last, $name) = @_;

	$standby->poll_query_until('postgres', 'SELECT pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn()'
		  . " OR EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'RecoveryRetrieveRetryInterval')")
	  or die 'the standby does not replay';
	check_batches($standby, $last, "$name: the standby");
	restart_killed($primary);
	check_batches($primary, $last, "$name: the primary");
	return;
}

my $reset = 'SELECT bf_shared_reset(filter) FROM filters';

# One client rolls back and one does not wait, so the two that commit mostly find their keys there.
for my $round (1 .. $ENV{KILLS} // 2)
{
	query($primary, $reset);
	query($primary, 'CHECKPOINT') if $round % 3 == 0;

	my @hasty = (
		start_writer('SET synchronous_commit = off', 'SELECT add_batch(%s)'),
		start_writer('BEGIN', 'SELECT add_batch(%s)'));
	my @committing = (
		start_writer('SET synchronous_commit = on', 'SELECT add_batch(%s)'),
		start_writer('SET synchronous_commit = on', 'INSERT INTO notes SELECT add_batch(%s) RETURNING n'));
	my $goal = 5 + rand(30);

	until (last_batch(@committing) > $goal)
	{
		$_->{run}->pump_nb for @hasty, @committing;
		$_->{errors} and die $_->{errors} for @hasty, @committing;
		usleep(1000);
	}
	kill_server($primary);
	$_->{run}->finish for @hasty, @committing;
	check_after_kill(last_batch(@committing), "kill $round");
}

# The same with nothing left to chance: the committed add finds all its keys, and writes no WAL.
query($primary, $reset);

my $hasty = $primary->background_psql('postgres');

$hasty->query_safe('BEGIN; SELECT add_batch(1)');

my %commits = (
	'with no XID' => '%s',
	'with an XID but no WAL' => 'BEGIN; SELECT pg_current_xact_id() IS NULL; %s; COMMIT',
	'that is prepared' => "BEGIN; %s; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
my $key = 0;

for my $name (sort keys %commits)
{
	my $add = "SELECT bf_shared_add('plain', " . --$key . ')';
	my $written = $hasty->query_safe("$add \\gset\nSELECT pg_current_wal_insert_lsn()");

	like(query($primary, sprintf($commits{$name}, $add)), qr/^[f\n]+$/, "a commit $name finds the key");

	# The insert position may lie past the header of the next WAL page.
	is(query($primary, "SELECT flush_lsn >= '$written'::pg_lsn - 40 FROM pg_stat_replication"),
		't', 'and waits until the standby has its WAL');
}
query($primary, 'SELECT fill(filter, 1, 20) FROM filters');
is(query($primary, "SELECT fill(bf_shared_create('fleeting', bf_create(500, hash_key => 'k'), NULL, true), 1, 10)"),
	10, 'an unlogged filter takes keys');
kill_server($primary);
$hasty->{run}->kill_kill;
check_after_kill(1, "another session's unflushed add");

like(error_of($primary, $_), qr/"fleeting" has lost its keys/, 'after the crash it raises an error')
  for "SELECT missing('fleeting', 1, 10)", "SELECT fill('fleeting', 1, 10)";
like(error_of($primary, "SELECT bf_shared_reset('fleeting')"), qr/lost its hash key/, 'a reset needs the hash key');
is( query(
		$primary, q{
		SELECT bf_shared_reset('fleeting', 'k') IS NOT NULL, fill('fleeting', 1, 10);
		SELECT bf_shared_export('fleeting') = bf_dense(bf_add_all(bf_create(500, hash_key => 'k'), keys(1, 10)))}) =~ tr/|\n/  /r,
	't 10 t',
	'and then brings back its settings');

# Rows that were rewritten, read or locked have hint bits that differ on the standby.
query(
	$primary, q{
	SET synchronous_commit = remote_apply;
	ALTER TABLE plain SET UNLOGGED;
	ALTER TABLE plain SET LOGGED;
	VACUUM FULL strict;
	SELECT count(*) FROM plain;
	SELECT count(*) FROM (SELECT FROM daily FOR UPDATE) AS locked;
	SELECT add_batch(n) FROM generate_series(1, 10) AS n;
	VACUUM FREEZE plain, strict, daily;
	SELECT add_batch(n) FROM generate_series(11, 20) AS n;
});
check_batches($standby, 20, 'under remote_apply, the standby');

my $digest = 'SELECT md5(bf_shared_export(filter)::bytea) FROM filters';

is(query($standby, $digest), query($primary, $digest), 'both have the same bits');
like(error_of($standby, "SELECT fill('plain', 1, 1)"), qr/read-only transaction/, 'a standby takes no adds');
like(error_of($standby, "SELECT missing('fleeting', 1, 1)"), qr/unlogged shared filter/, 'and has no unlogged filter');

$primary->stop;
$standby->promote;
query($standby, 'SELECT add_batch(n) FROM generate_series(21, 60) AS n');
check_batches($standby, 60, 'the promoted standby');

done_testing();
