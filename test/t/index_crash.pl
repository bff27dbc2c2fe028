# Both forms of the index have every committed key after kill -9, and notice pages that were lost.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use Crash;
use List::Util 'max';
use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use RangeIndex;
use Test::More;
use Time::HiRes 'usleep';

srand(1);

my $node = start_node('main');

create_table($node);
create_logs($node);

my $most_layers = 0;
my $most_segments = 0;

for my $round (1 .. 20)
{
	# A small index grows often. A checkpoint makes the next change of each page log its image.
	$node->safe_psql('postgres', 'TRUNCATE t, logs') if $round % 4 == 1;
	$node->safe_psql('postgres', 'CHECKPOINT') if $round % 3 == 0;

	my $rows = $node->safe_psql('postgres', 'SELECT count(*) FROM t');
	my $writers = start_clients($node, '-c 3 -T 600 -R 2000', ($WRITER) x 3, @LOG_WRITERS);

	$node->poll_query_until('postgres', "SELECT count(*) > $rows FROM t") or die 'no rows arrive';
	usleep(rand(50_000));
	kill_and_restart($node);
	$writers->{run}->finish;
	is_complete($node, "crash $round");
	finds_all_logs($node, "crash $round");

	$most_layers = max($most_layers, index_layers($node));
	$most_segments = max($most_segments, log_segments($node));
}
cmp_ok($most_layers, '>=', 3, 'the loads made the index grow');
cmp_ok($most_segments, '>=', 3, '... and the range index too');

# With minimal WAL, a build and the inserts of its transaction are synced instead of logged.
is($node->safe_psql('postgres', 'SHOW wal_level'), 'minimal', 'WAL is minimal');
$node->safe_psql(
	'postgres', q{
	BEGIN;
	TRUNCATE t, logs;
	INSERT INTO t SELECT FROM generate_series(1, 500);
	SELECT copy_logs();
	COMMIT;
	CREATE UNLOGGED TABLE fleeting AS SELECT 1 AS k;
	CREATE INDEX fleeting_k ON fleeting USING bloomfilter (k) WITH (capacity = 500, fpr = 0.01);
	CREATE INDEX fleeting_ranges ON fleeting USING bloomfilter ((-k)) WITH (pages_per_range = 3);
});
kill_and_restart($node);
is_complete($node, 'minimal WAL');
finds_all_logs($node, 'minimal WAL');
is( $node->safe_psql(
		'postgres', q{
		SELECT bf_index_contains('fleeting_k', 1), bf_cardinality(bf_index_export('fleeting_k'));
		INSERT INTO fleeting SELECT generate_series(2, 500);
		SELECT bf_index_export('fleeting_k') = bf_agg(k, 500, 0.01) FROM fleeting}),
	"f|0\nt",
	'an unlogged index is emptied with its table, and keeps its options');
is( $node->safe_psql(
		'postgres', q{
		SET enable_seqscan = off;
		SELECT count(*), (bf_index_info('fleeting_ranges')).pages_per_range
		FROM fleeting WHERE -k IN (-1, -2)}),
	'1|3',
	'... and so is an unlogged range index');

sub file_of
{
	my ($index) = @_;

	return $node->data_dir . '/' . $node->safe_psql('postgres', "SELECT pg_relation_filepath('$index')");
}

my $file = file_of('t_k');
my $page_size = $node->safe_psql('postgres', 'SHOW block_size');

sub overwrite_index
{
	my ($offset, $bytes) = @_;

	$node->stop;
	open my $handle, '+<:raw', $file or die "$file: $!";
	seek $handle, $offset, 0;
	print $handle $bytes;
	close $handle or die "$file: $!";
	$node->start;
	return;
}

# A crash in a growth can leave pages of zeros after the last layer. The next one takes them over.
$node->safe_psql('postgres', 'CHECKPOINT');
overwrite_index(-s $file, "\0" x (2 * $page_size));
$node->safe_psql('postgres', 'INSERT INTO t SELECT FROM generate_series(1, 3000)');
kill_and_restart($node);
is_complete($node, 'growth over leftover pages');

overwrite_index($page_size, "\0" x $page_size);
like(
	($node->psql('postgres', "SELECT bf_index_contains('t_k', md5('absent')::uuid)"))[2],
	qr/page 1 of bloomfilter index "t_k" is damaged/,
	'a zeroed page is an error, not a "no"');
$node->safe_psql('postgres', 'REINDEX INDEX t_k');
is_complete($node, 'REINDEX after damage');

$file = file_of('logs_keys');
$node->safe_psql('postgres', 'CHECKPOINT');
overwrite_index(-s $file, "\0" x (2 * $page_size));
$node->safe_psql('postgres', 'INSERT INTO logs SELECT FROM generate_series(1, 2500)');
kill_and_restart($node);
finds_all_logs($node, 'growth over leftover pages');

for my $page (1, 0)
{
	overwrite_index($page * $page_size, "\0" x $page_size);
	like(
		($node->psql('postgres', 'SELECT lost_logs(NULL)'))[2],
		qr/page $page of bloomfilter index "logs_keys" is damaged/,
		"a range index notices that page $page is zeroed");
}
is($node->safe_psql('postgres', 'SELECT count(*) FROM logs'), 2560, 'other queries still work');
$node->safe_psql('postgres', 'REINDEX INDEX logs_keys');
finds_all_logs($node, 'REINDEX after damage');

done_testing();
