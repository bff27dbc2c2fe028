# Readers find every visible key while writers grow the index, and while it is rebuilt.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');

# Nothing replays this server's WAL.
$node->append_conf('postgresql.conf', "wal_consistency_checking = ''");
$node->reload;

my $checking_writer = "BEGIN; $WRITER $READER COMMIT;" =~ s/; /;\n/gr;
my $old_reader = "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 2 ms\n$READER\nEND;";
my $updater = q{
	UPDATE t SET k = DEFAULT WHERE id = (SELECT id FROM t ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED);
};

create_table($node);
for my $round (1 .. 3)
{
	$node->safe_psql('postgres', 'TRUNCATE t');

	my $writers = start_clients($node, '-c 4 -t 300 -M prepared', $WRITER, $checking_writer);
	my $readers = start_clients($node, '-c 2 -t 150', $READER, $old_reader);

	finish_clients($writers, "round $round: writers find their keys");
	finish_clients($readers, "round $round: readers find the newest keys");
	is_complete($node, "round $round");

	# Five layers have room for 17,024 keys and six for 68,096. More would mean that two writers
	# both grew the index.
	is(index_layers($node), 6, "round $round: each growth happened once");
}

for my $partitions (0, 3)
{
	$node->safe_psql('postgres', 'DROP TABLE t; DROP SEQUENCE keys; DROP FUNCTION check_newest');
	create_table($node, $partitions);

	my $clients = start_clients($node, '-c 4 -T 3 -R 600 -M prepared',
		$WRITER, $updater, $READER, $old_reader);

	# REINDEX of a partitioned index, of any kind, can deadlock with an insert into several parts.
	my @indexes = $partitions ? map { "t_${_}_k_idx" } 0 .. $partitions - 1 : 't_k';
	my $rebuilder = start_clients($node, '-T 3', map { "REINDEX INDEX CONCURRENTLY $_" } @indexes);

	finish_clients($rebuilder, "$partitions partitions: REINDEX CONCURRENTLY under writes");
	like($rebuilder->{output}, qr/actually processed: [1-9]/, '... at least once');
	finish_clients($clients, '... gives no reader a wrong answer or an error');
	is_complete($node, "$partitions partitions");
}

done_testing();
