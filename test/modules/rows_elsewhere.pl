# Beside an extension that keeps rows outside the heap, our nodes stay out of the way and bf_index_*
# refuse the table, however that extension steps in and whichever library was loaded first.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');

$node->init;
$node->append_conf('postgresql.conf', 'autovacuum = off');
$node->start;

# The heaps have negative keys. Their twins have the keys 1 to 100, which every query must find.
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION bloomfilter;
	CREATE SCHEMA elsewhere;
	CREATE TABLE plain AS SELECT k FROM generate_series(-5000, -1) AS k;
	CREATE TABLE moved AS TABLE plain;
	CREATE TABLE parts (k int) PARTITION BY RANGE (k);
	CREATE TABLE part_plain PARTITION OF parts FOR VALUES FROM (MINVALUE) TO (-2500);
	CREATE TABLE part_moved PARTITION OF parts DEFAULT;
	INSERT INTO parts TABLE plain;
	CREATE TABLE parent AS TABLE plain;
	CREATE TABLE heir_moved () INHERITS (parent);
	INSERT INTO heir_moved TABLE plain;
	CREATE INDEX plain_k ON plain USING bloomfilter (k);
	CREATE INDEX moved_k ON moved USING bloomfilter (k);
	CREATE INDEX parts_k ON parts USING bloomfilter (k);

	CREATE TABLE elsewhere.moved AS SELECT k FROM generate_series(1, 100) AS k;
	CREATE TABLE elsewhere.part_moved AS TABLE elsewhere.moved;
	CREATE TABLE elsewhere.heir_moved AS TABLE elsewhere.moved;
	CREATE TABLE filters AS SELECT bf_agg(k, 100, 1e-9) AS f FROM elsewhere.moved;
	ANALYZE;

	CREATE FUNCTION refusal(call text) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		EXECUTE 'SELECT ' || call;
		RETURN 'answered';
	EXCEPTION WHEN object_not_in_prerequisite_state THEN
		RETURN 'refused';
	END $$;
});

my $PARALLEL = q{
	SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;};
my %QUERIES = (
	scan => 'SELECT count(*) FROM %s AS t WHERE k <@ (SELECT f FROM filters)',
	'parameterized scan' => 'SELECT count(*) FROM filters JOIN %s AS t ON k <@ f',
	build => q{
		SELECT cardinality(array_positions(
			bf_contains_each(bf_agg(k, 20000, 1e-9), ARRAY(SELECT generate_series(1, 100))), true))
		FROM %s AS t});

sub run { return $node->safe_psql('postgres', join ';', @_) }

# Each kind of query of the table, serial and parallel, in one session.
sub finds_all_keys
{
	my ($session, $table, $name, @kinds) = @_;
	my @queries = map { sprintf $QUERIES{$_}, $table } @kinds ? @kinds : sort keys %QUERIES;

	is(run($session, @queries, $PARALLEL, @queries), join("\n", (100) x (2 * @queries)), $name);
	return;
}

sub ask
{
	my ($index) = @_;

	return qq{SELECT refusal('bf_index_contains(''$index'', 5)'),
		refusal('bf_index_export(''$index'')'), refusal('bf_index_info(''$index'')')};
}

my $ANSWERED = 'answered|answered|answered';
my $REFUSED = 'refused|refused|answered';

for my $order ([qw(bloomfilter rows_elsewhere)], [qw(rows_elsewhere bloomfilter)])
{
	my $load = join ';', map { "LOAD '$_'" } @$order;

	for my $method (qw(all_paths seqscan_paths whole_plan seqscan_nodes))
	{
		my $session = "$load; SET rows_elsewhere.method = $method";
		my $name = "$method, $order->[0] first";

		finds_all_keys($session, $_, "$name: $_")
		  for 'moved', '(TABLE plain UNION ALL TABLE moved)';
		is( run($session, ask('moved_k'), ask('plain_k')),
			"$REFUSED\n$ANSWERED",
			"$name: only the index of the moved table is refused");
		like(
			run($session, map { 'EXPLAIN ' . sprintf $QUERIES{$_}, 'plain' } sort keys %QUERIES),
			qr/Bloom Build.*Bloom Scan.*Nested Loop.*Bloom Scan.*Bloom Scan/s,
			"$name: other tables keep our nodes");

		is( run($session, 'SET bloomfilter.join_filters = force; SET enable_nestloop = off',
				'SELECT count(*) FROM moved JOIN generate_series(1, 100) AS keys (k) USING (k)'),
			100,
			"$name: a join filter leaves the scan alone");

		# That method sees only the tables that a query names.
		next if $method eq 'whole_plan';
		finds_all_keys($session, $_, "$name: $_") for qw(parts parent);
		is(run($session, ask('parts_k')), $REFUSED, "$name: a moved partition is enough");
	}

	# A plain SELECT of each heap gives no sign of these two.
	finds_all_keys("$load; SET rows_elsewhere.method = filtered_paths",
		'(SELECT * FROM moved WHERE k <> 0)', "$order->[0] first: moved for some queries only");
	finds_all_keys(
		"$load; SET rows_elsewhere.method = all_paths; SET client_min_messages = warning;
		CREATE TABLE IF NOT EXISTS root AS TABLE plain WITH NO DATA;
		CREATE TABLE IF NOT EXISTS root_heir () INHERITS (root);
		INSERT INTO root_heir TABLE plain; ANALYZE root, root_heir;
		CREATE TABLE IF NOT EXISTS elsewhere.root AS TABLE elsewhere.moved",
		'root', "$order->[0] first: moved at an empty parent");
}

# A verdict must not outlive its reasons, in one session and even at one call site.
my $load = "LOAD 'rows_elsewhere'; SET rows_elsewhere.method = all_paths";

is(run(ask('moved_k'), $load, ask('moved_k')), "$ANSWERED\n$REFUSED", 'a library is loaded');
is( run($load, map { ("SET rows_elsewhere.method = $_", ask('moved_k')) } qw(none all_paths none)),
	"$ANSWERED\n$REFUSED\n$ANSWERED",
	'a setting changes');
is( run($load, 'BEGIN', ask('plain_k'),
		'CREATE TABLE elsewhere.plain (k int); ALTER TABLE plain SET (fillfactor = 90)',
		ask('plain_k'), 'ROLLBACK', ask('plain_k')),
	"$ANSWERED\n$REFUSED\n$ANSWERED",
	'rows are moved, and that is rolled back');
is( run($load, 'BEGIN; ALTER TABLE elsewhere.part_moved RENAME TO hidden', ask('parts_k'),
		'ALTER TABLE elsewhere.hidden RENAME TO part_moved',
		'ALTER TABLE part_moved SET (fillfactor = 90)', ask('parts_k'), 'ROLLBACK'),
	"$ANSWERED\n$REFUSED",
	'the rows of a partition are moved, and only it is invalidated');

my (undef, $output, $error) = $node->psql(
	'postgres', q{
	LOAD 'rows_elsewhere';
	CREATE FUNCTION has(k int) RETURNS boolean LANGUAGE plpgsql
		AS $$ BEGIN RETURN bf_index_contains('moved_k', k); END $$;
	BEGIN;
	SELECT has(-1);
	SET rows_elsewhere.method = all_paths;
	SELECT has(5)});

is($output, 't', 'a call site answers');
like(
	$error,
	qr/index "moved_k" does not cover all of table "moved"\nDETAIL:  Another extension/,
	'and refuses in the next statement, with the reason');

done_testing;
