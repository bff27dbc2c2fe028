# A database that release 1.0 wrote works under this library, before and after ALTER EXTENSION UPDATE.
# The right answers are those that 1.0's own library gave.
use strict;
use warnings;

use FindBin;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $catalog = slurp_file("$FindBin::RealBin/catalog.sql");

sub lines { return [ split /\n/, $_[0]->safe_psql($_[1], $_[2]) ] }

# The sorted rows of each view in a schema, by the view's name.
sub view_rows
{
	my ($node, $database, $schema) = @_;
	my $views = lines($node, $database, "SELECT viewname FROM pg_views WHERE schemaname = '$schema'");

	return { map { $_ => [ sort @{ lines($node, $database, "SELECT v FROM $schema.$_ AS v") } ] } @$views };
}

sub check_truths
{
	my ($node, $database, $label) = @_;
	my $truths = view_rows($node, $database, 'truths');

	like(join('', @{ $truths->{$_} }), qr/^(\(t\))+$/, "$label: $_") for sort keys %$truths;
	return;
}

# Looks each row up by a freshly computed key, which finds it only where 1.0 computed the same.
sub check_lookups
{
	my ($node, $database, $label) = @_;

	for (
		[ filters => by_cardinality => 'bf_cardinality(t.f) = bf_cardinality(o.f)' ],
		[ filters => by_rate => 'bf_fpr(t.f) = bf_fpr(o.f)' ],
		[ filters => filters_f_idx => 't.f = o.f' ],
		[ posts => by_roomy_tags => 'roomy(t.tags) = roomy(o.tags)' ],
		[   posts => by_roomy_digest =>
			  'md5(bf_add_all(bf_create(100), t.tags)::bytea) = md5(bf_add_all(bf_create(100), o.tags)::bytea)'
		],
		[ posts => by_tags => 'bf_add_all(bf_create(), t.tags) = bf_add_all(bf_create(), o.tags)' ])
	{
		my ($table, $index, $condition) = @$_;
		my $query = "SELECT count(*) FROM $table AS o
			WHERE NOT EXISTS (SELECT FROM $table AS t WHERE $condition OFFSET 0)";

		like(
			$node->safe_psql($database, "SET enable_seqscan = off; SET jit = off; EXPLAIN $query; $query"),
			qr/\b$index\b.*\n0\z/s,
			"$label: $index finds every row");
	}
	return;
}

# Writes to every table, enough for the bloomfilter indexes to grow.
sub check_writes
{
	my ($node, $database, $label) = @_;

	$node->safe_psql('postgres', "CREATE DATABASE written TEMPLATE $database");
	$node->safe_psql(
		'written', q{
		INSERT INTO orders SELECT k, 'C' || k FROM generate_series(5001, 40000) AS k;
		INSERT INTO shards SELECT 'new ' || k FROM keys;
		INSERT INTO posts (id, tags) VALUES (501, '{all, new}');
		UPDATE posts SET readers = bf_add(readers, id), tags = tags || 'more'::text WHERE id % 2 = 0;
		UPDATE filters SET f = bf_add(f, last_key + 1), last_key = last_key + 1
		WHERE kind <> 'fuse' AND variant IN ('tiny', 'grown', 'keyed', 'blank', 'empty');
		REFRESH MATERIALIZED VIEW kept;
		VACUUM ANALYZE});
	check_truths($node, 'written', "$label, written to");
	$node->safe_psql('postgres', 'DROP DATABASE written');
	return;
}

my $old = PostgreSQL::Test::Cluster->new('old', install_path => $ENV{BF_OLD_INSTALL});

$old->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$old->append_conf('postgresql.conf', "log_statement = none\njit = off");
$old->start;
$old->safe_psql('postgres', 'CREATE DATABASE shop');
$old->safe_psql('shop', slurp_file("$FindBin::RealBin/database_1_0.sql"));

is($old->safe_psql('shop', 'SELECT version FROM pg_available_extension_versions WHERE name = $$bloomfilter$$'),
	'1.0', 'the old installation is release 1.0');
is( $old->safe_psql(
		'shop', q{
		SELECT p.oid::regprocedure FROM pg_proc AS p
		WHERE proname LIKE 'bf\_%'
			AND NOT (proargtypes::oid[] || prorettype) && '{internal, cstring}'::regtype[]::oid[]
			AND NOT EXISTS (
				SELECT FROM pg_depend LEFT JOIN pg_operator AS o ON o.oid = refobjid
				WHERE classid = 'pg_rewrite'::regclass AND p.oid IN (refobjid, oprcode))}),
	'',
	'the views call every function of 1.0');
check_truths($old, 'shop', 'under 1.0');

my $answers = view_rows($old, 'shop', 'answers');
my $released_catalog = lines($old, 'shop', $catalog);
my $dump = PostgreSQL::Test::Utils::tempdir() . '/shop.sql';

$old->command_ok([ 'pg_dump', '--file' => $dump, 'shop' ], 'the database is dumped under 1.0');
$old->stop;
$old->backup_fs_cold('files');

my $new = PostgreSQL::Test::Cluster->new('new');

$new->init_from_backup($old, 'files');
$new->start;

for my $label ('before the update', 'after the update')
{
	$new->safe_psql('shop', 'ALTER EXTENSION bloomfilter UPDATE') if $label =~ /after/;
	is_deeply(view_rows($new, 'shop', 'answers'), $answers, "$label: the answers of 1.0");
	check_truths($new, 'shop', $label);
	check_lookups($new, 'shop', $label);
	check_writes($new, 'shop', $label);
}

$new->safe_psql('postgres', "CREATE DATABASE $_") for qw(fresh pinned restored);
$new->safe_psql('fresh', 'CREATE EXTENSION bloomfilter');
$new->safe_psql('pinned', q{CREATE EXTENSION bloomfilter VERSION '1.0'});

isnt($new->safe_psql('shop', q{SELECT extversion FROM pg_extension WHERE extname = 'bloomfilter'}),
	'1.0', 'the update has run');
is_deeply(lines($new, 'shop', $catalog), lines($new, 'fresh', $catalog), 'it gives a fresh catalog');
is_deeply(lines($new, 'pinned', $catalog), $released_catalog, "1.0's script is still the released one");

# A restore creates the newest version, parses each definition again, and builds new indexes.
$new->safe_psql('restored', slurp_file($dump));

my $restored = view_rows($new, 'restored', 'answers');

delete $_->{indexes} for $restored, $answers;
is_deeply($restored, $answers, 'restored: the answers of 1.0');
check_truths($new, 'restored', 'restored');

done_testing();
