# pg_upgrade keeps stored filters and index pages as they are, and the new server reads both.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Operations qw(start_node as_owner fill_shop shop_contents check_shop);

my $old = start_node('old', install_path => $ENV{BF_OLD_INSTALL});
my $indexes = q{
	SELECT md5(bf.bf_index_export(name)::text), (bf.bf_index_info(name)).layers
	FROM unnest('{order_ids, order_codes, shard_ids}'::text[]) AS name};

fill_shop($old);

# A range index holds OIDs of enum values, and hashes of jsonb paths that the server computes.
as_owner(
	$old, q{
	CREATE TYPE level AS ENUM ('info', 'error');
	CREATE TABLE logs (id int, level level, tags text[], doc jsonb, body tsvector);
	CREATE INDEX logs_keys ON logs
		USING bloomfilter (id, level, tags bf.array_element_ops, doc bf.jsonb_path_ops, body)
		WITH (pages_per_range = 1);
	CREATE PROCEDURE add_logs(low int) LANGUAGE sql AS $$
		INSERT INTO public.logs
		SELECT n, 'error', ARRAY['t' || n], jsonb_build_object('n', n, 's', 's' || n), n::text::tsvector
		FROM generate_series(low, low + 999) AS n
	$$;
	CALL add_logs(1)});

my $found_logs = q{
	SET enable_seqscan = off;
	BEGIN;
	SELECT count(*) FROM logs AS r WHERE EXISTS (
		SELECT FROM logs WHERE (id, level) = (r.id, r.level) AND tags @> r.tags AND doc @> r.doc
			AND body @@ r.id::text::tsquery
		OFFSET 0);
	SELECT pg_stat_get_xact_numscans('logs_keys'::regclass);
	COMMIT};

my $shared = "SELECT md5(bf.bf_shared_export('seen')::text)";

as_owner(
	$old, q{
	SELECT bf.bf_shared_create('seen', bf.bf_create(1000));
	SELECT count(bf.bf_shared_add('seen', n)) FROM generate_series(1, 20000) AS n});

my $shared_contents = as_owner($old, $shared);

my $contents = shop_contents($old);
my $index_contents = as_owner($old, $indexes);
my $old_version = as_owner($old, 'SHOW server_version_num');
my $has_checksums = as_owner($old, 'SHOW data_checksums') eq 'on';

$old->stop;

my $new = PostgreSQL::Test::Cluster->new('new');

# Whether initdb turns checksums on depends on the version.
$new->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
run_log([ 'pg_checksums', '--no-sync', $has_checksums ? '--enable' : '--disable', $new->data_dir ]);

command_ok(
	[   'pg_upgrade',
		'--old-bindir' => "$ENV{BF_OLD_INSTALL}/bin",
		'--old-datadir' => $old->data_dir,
		'--old-port' => $old->port,
		'--new-datadir' => $new->data_dir,
		'--new-port' => $new->port,
		'--socketdir' => $new->host
	],
	'pg_upgrade');

# Only a failure leaves these logs.
diag slurp_file($_) =~ /^pg_restore: error: .*\n/mg
  for glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$new->start;

cmp_ok(as_owner($new, 'SHOW server_version_num'), '>', $old_version, 'the server is newer');
is(as_owner($new, $indexes), $index_contents, 'indexes have the same bits and layers');
check_shop($new, 'shop', $contents, 'upgraded');
as_owner($new, 'CALL add_logs(1001)');
is(as_owner($new, $found_logs), "2000\n2000", 'a range index finds old and new rows');

is(as_owner($new, $shared), $shared_contents, 'a shared filter has the same bits');
is( as_owner(
		$new, q{
		SELECT count(bf.bf_shared_add('seen', n)) FROM generate_series(20001, 100000) AS n;
		SELECT bool_and(bf.bf_shared_contains('seen', n)) FROM generate_series(1, 100000) AS n}),
	"80000\nt",
	'and goes on growing');

as_owner($new, 'REINDEX SCHEMA public; REFRESH MATERIALIZED VIEW kept');
check_shop($new, 'shop', $contents, 'rebuilt');

done_testing();
