# Every way in which a row can arrive puts its key in the index.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber');
my $folder = PostgreSQL::Test::Utils::tempdir;

$node->append_conf('postgresql.conf', 'max_prepared_transactions = 1');
$node->restart;
create_table($node);
create_table($subscriber, 2);

# These rows reach the subscriber by its first copy, and all later ones by its apply worker.
$node->safe_psql('postgres',
	'INSERT INTO t SELECT FROM generate_series(1, 300); CREATE PUBLICATION rows FOR TABLE t');
$subscriber->safe_psql('postgres',
	"CREATE SUBSCRIPTION rows CONNECTION '" . $node->connstr . " dbname=postgres' PUBLICATION rows");
$subscriber->wait_for_subscription_sync($node, 'rows');
is_complete($subscriber, 'first copy of a subscription');

my $new_keys = "SELECT md5('%s' || n)::uuid FROM generate_series(1, 300) AS n";
my @paths = (
	[ 'COPY', sprintf("COPY ($new_keys) TO '$folder/keys'; COPY t (k) FROM '$folder/keys'", 'c') ],
	[ 'UPDATE', 'UPDATE t SET k = DEFAULT WHERE id % 2 = 0' ],
	[ 'UPDATE that could stay on its page', 'VACUUM t; UPDATE t SET k = DEFAULT WHERE id < 20' ],
	[
		'ON CONFLICT',
		'INSERT INTO t (id) SELECT generate_series(-100, 100) '
		  . 'ON CONFLICT (id) DO UPDATE SET k = excluded.k'
	],
	[
		'the keys of a rolled-back transaction, again',
		sprintf("BEGIN; INSERT INTO t (k) $new_keys; ROLLBACK; INSERT INTO t (k) $new_keys", 'r', 'r')
	],
	[
		'a layer that a rolled-back savepoint added',
		'BEGIN; SAVEPOINT s; INSERT INTO t SELECT FROM generate_series(1, 4000); ROLLBACK TO s; '
		  . "$WRITER COMMIT"
	],
	[ 'a rolled-back TRUNCATE', "BEGIN; TRUNCATE t; $WRITER ROLLBACK; $WRITER" ],
	[ 'a prepared transaction', "BEGIN; $WRITER PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'" ],
	[ 'CLUSTER', "CLUSTER t USING t_pkey; $WRITER" ],
);

push @paths,
  [ 'MERGE',
	'MERGE INTO t USING generate_series(-200, 0) AS n ON id = n '
	  . 'WHEN MATCHED THEN UPDATE SET k = DEFAULT WHEN NOT MATCHED THEN INSERT (id) VALUES (n)' ]
  if $node->safe_psql('postgres', 'SHOW server_version_num') >= 150000;

for my $path (@paths)
{
	my ($name, $sql) = @$path;

	$node->safe_psql('postgres', $sql);
	is_complete($node, $name);
}

my $contents = 'SELECT md5(array_agg(k ORDER BY id)::text) FROM t';

$node->wait_for_catchup('rows');
is($subscriber->safe_psql('postgres', $contents), $node->safe_psql('postgres', $contents),
	'the subscriber has all rows');
is_complete($subscriber, 'logical replication');

# The restored index is built anew, from its definition.
$subscriber->safe_psql('postgres',
	'DROP SUBSCRIPTION rows; DROP TABLE t; DROP SEQUENCE keys; DROP FUNCTION check_newest');
command_ok([ 'pg_dump', '--no-publications', '-Fc', '-f', "$folder/dump", $node->connstr('postgres') ],
	'dump');
command_ok([ 'pg_restore', '--exit-on-error', '-d', $subscriber->connstr('postgres'), "$folder/dump" ],
	'restore');
is_complete($subscriber, 'restore');

done_testing();
