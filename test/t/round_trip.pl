# An ordinary user installs and moves the extension, and its values survive dump and binary COPY.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;

my $folder = PostgreSQL::Test::Utils::tempdir;

$node->safe_psql(
	'postgres', q{
	CREATE ROLE owner;
	CREATE DATABASE source OWNER owner;
	CREATE DATABASE restored;
});
$node->safe_psql(
	'source', q{
	SET ROLE owner;
	CREATE EXTENSION bloomfilter;
	CREATE TABLE filters (id serial, f bloomfilter);
	INSERT INTO filters (f) VALUES (NULL), (bf_create()), (bf_create(9, key_type => 'uuid[]'));
	INSERT INTO filters (f)
	SELECT unnest(ARRAY[bf_agg(k), bf_agg(k, 10), bf_agg((k, 'a'), bf_create(hash_key => 'k'))])
	FROM generate_series(1, 50000) AS k;
	CREATE VIEW holding AS SELECT count(*) FROM filters WHERE id IN (4, 5) AND f @> 7;
	RESET ROLE;
	CREATE SCHEMA moved;
	ALTER EXTENSION bloomfilter SET SCHEMA moved;
});

my $contents = 'SELECT id, md5(f::text) FROM filters ORDER BY id';
my $original = $node->safe_psql('source', $contents);

command_ok([ 'pg_dump', '-Fc', '-f', "$folder/dump", $node->connstr('source') ], 'dump');
command_ok([ 'pg_restore', '--exit-on-error', '-d', $node->connstr('restored'), "$folder/dump" ],
	'restore');
is($node->safe_psql('restored', $contents), $original, 'values survive dump and restore');
is($node->safe_psql('restored', 'TABLE holding'), 2, 'probes work outside the search path');

is( $node->safe_psql(
		'source', qq{
		COPY filters TO '$folder/binary' (FORMAT binary);
		TRUNCATE filters;
		COPY filters FROM '$folder/binary' (FORMAT binary);
		$contents}),
	$original,
	'values survive binary COPY');

done_testing();
