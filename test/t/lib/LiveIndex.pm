# What the tests of the index share: a table `t` whose index `t_k` grows early and often, clients
# that write to it and check it, and a check of every key.
package LiveIndex;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_node start_standby catch_up create_table start_clients finish_clients is_complete index_layers
  $WRITER $READER);

# Each commit of a writer has new keys.
our $WRITER = 'INSERT INTO t SELECT FROM generate_series(1, 20);';

# The newest rows are those that an index would lack. Each of the three ways must find them.
our $READER = 'SELECT check_newest();';

sub start_node
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(%options);
	$node->append_conf(
		'postgresql.conf', q{
		wal_consistency_checking = generic
		log_statement = none
		autovacuum = off
		shared_buffers = 16MB
		max_wal_size = 1GB
	});
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION bloomfilter');
	return $node;
}

sub start_standby
{
	my ($primary) = @_;
	my $standby = PostgreSQL::Test::Cluster->new('standby');

	$primary->backup('backup');
	$standby->init_from_backup($primary, 'backup', has_streaming => 1);
	$standby->append_conf('postgresql.conf', "hot_standby_feedback = on\nwal_receiver_status_interval = 1");
	$standby->start;
	return $standby;
}

sub catch_up
{
	my ($primary, $standby) = @_;

	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	return;
}

sub create_table
{
	my ($node, $partitions) = @_;
	my $layout = $partitions ? 'PARTITION BY HASH (id)' : '';
	my @parts = map {
		"CREATE TABLE t_$_ PARTITION OF t FOR VALUES WITH (MODULUS $partitions, REMAINDER $_);"
	} 0 .. ($partitions // 0) - 1;

	$node->safe_psql(
		'postgres', qq{
		CREATE SEQUENCE keys;
		CREATE TABLE t (id bigserial PRIMARY KEY, k uuid DEFAULT md5(nextval('keys')::text)::uuid)
			$layout;
		@parts
		CREATE INDEX t_k ON t USING bloomfilter (k) WITH (capacity = 10);
	} . q{
		CREATE FUNCTION check_newest() RETURNS void LANGUAGE plpgsql STABLE
		SET enable_seqscan = off AS $$
		DECLARE
			newest uuid[] = ARRAY(SELECT k FROM t ORDER BY id DESC LIMIT 60);
		BEGIN
			ASSERT NOT EXISTS (SELECT FROM unnest(newest) AS k WHERE NOT bf_index_contains('t_k', k)),
				'bf_index_contains lacks a key';
			ASSERT true = ALL (bf_contains_each(bf_index_export('t_k'), newest)),
				'bf_index_export lacks a key';
			ASSERT newest = '{}' OR EXISTS (SELECT FROM t WHERE k = newest[1]),
				'an index scan lacks a key';
		END $$;
	});
	return;
}

my $scripts_written = 0;

# Runs pgbench in the background. Its clients pick from the scripts at random.
sub start_clients
{
	my ($node, $options, @scripts) = @_;
	my @command = ('pgbench', '--no-vacuum', '--random-seed=1', split(' ', $options));
	my $clients = { output => '' };

	for my $script (@scripts)
	{
		my $file = $node->basedir . '/script_' . $scripts_written++;

		append_to_file($file, $script);
		push @command, '--file', $file;
	}
	$clients->{run} =
	  IPC::Run::start([ @command, $node->connstr('postgres') ], '>&', \$clients->{output});
	return $clients;
}

sub finish_clients
{
	my ($clients, $name) = @_;

	ok($clients->{run}->finish, $name) or diag($clients->{output});
	return;
}

sub is_complete
{
	my ($node, $name) = @_;

	is( $node->safe_psql(
			'postgres', q{
			SELECT count(*) > 0, count(*) FILTER (WHERE NOT bf_index_contains('t_k', k)),
				count(*) FILTER (WHERE NOT (SELECT bf_index_export('t_k')) @> k),
				(SELECT fpr <= target_fpr FROM bf_index_info('t_k'))
			FROM t}),
		't|0|0|t',
		"$name: every key is found, and the rate holds");
	return;
}

sub index_layers
{
	my ($node) = @_;

	return $node->safe_psql('postgres', "SELECT layers FROM bf_index_info('t_k')");
}

1;
