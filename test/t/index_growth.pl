# A growth that is cancelled goes on where it stopped, so that short timeouts cannot block inserts.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');

$node->append_conf('postgresql.conf', "wal_consistency_checking = ''");
$node->reload;

# The first layer is all but full, and the second will have some 800 pages.
$node->safe_psql(
	'postgres', q{
	CREATE SEQUENCE keys;
	CREATE TABLE t AS SELECT nextval('keys') AS k FROM generate_series(1, 300000);
	CREATE INDEX t_k ON t USING bloomfilter (k) WITH (capacity = 300000, fpr = 1e-10);
});

my $size = "SELECT pg_relation_size('t_k') / current_setting('block_size')::int";
my $pages_before = $node->safe_psql('postgres', $size);
my $start = $node->lsn('insert');
my $insert = "INSERT INTO t SELECT nextval('keys') FROM generate_series(1, 20);\n";

# A growth was cancelled if the file is longer while the new layer is not listed. Each round is one
# attempt at most, since the first error ends it.
my %unfinished_sizes;

for (1 .. 300)
{
	my (undef, undef, $error) = $node->psql('postgres', "SET statement_timeout = 2;\n" . $insert x 600);

	die $error if $error ne '' && $error !~ /statement timeout/;
	last if index_layers($node) > 1;

	my $pages = $node->safe_psql('postgres', $size);

	$unfinished_sizes{$pages} = 1 if $pages > $pages_before;
	last if keys %unfinished_sizes == 3;
}
cmp_ok(scalar keys %unfinished_sizes, '>', 0, 'a growth was cancelled part of the way');
$node->safe_psql('postgres', $insert x 600);
is(index_layers($node), 2, 'the index grew');

my $added = $node->safe_psql('postgres', $size) - $pages_before;
my $file = $node->safe_psql('postgres', "SELECT pg_relation_filenode('t_k')");
my ($records) = run_command(
	[
		'pg_waldump', '--rmgr=XLOG', '--path=' . $node->data_dir . '/pg_wal',
		"--start=$start", '--end=' . $node->lsn('flush')
	]);

is(scalar(() = $records =~ m{desc: FPI .* rel \d+/\d+/$file }g), $added, 'each page was written once');

$node->stop('immediate');
$node->start;
is_complete($node, 'after recovery');

done_testing();
