# Copies of a shared filter: a dump has every earlier key, and logical replication gives errors.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex qw(start_clients);
use PostgreSQL::Test::Utils;
use SharedFilter;
use Test::More;

my $node = start_server('main', 'synchronous_commit = off', allows_streaming => 'logical');
my $folder = $node->basedir;

# An ordinary role owns the filters, and restores them.
query(
	$node, q{
	CREATE ROLE owner LOGIN CREATEDB;
	CREATE SCHEMA app AUTHORIZATION owner;
	SET ROLE owner;
	SELECT fill(bf_shared_create('app.plain', bf_create(100, hash_key => 'k')), 1, 5000),
		fill(bf_shared_create('app.daily', bf_create(100, 1e-5), '1 day'), 1, 5000),
		fill(bf_shared_create('app.fleeting', bf_create(100), unlogged => true), 1, 5000);
	CREATE UNIQUE INDEX ON app.plain (id);
	RESET ROLE;
	CREATE VIEW filters AS SELECT unnest('{app.plain, app.daily, app.fleeting}'::text[])::regclass AS filter;
	CREATE TABLE progress AS SELECT 5000 AS high;
});

my $writers = start_clients(
	$node, '-c 1 -T 600 -R 200', q{
	SELECT fill(filter, high + 1, high + 200) FROM filters, progress;
	UPDATE progress SET high = high + 200;
});

$node->poll_query_until('postgres', 'SELECT high > 5000 FROM progress') or die 'no keys arrive';
$node->command_ok([ 'pg_dump', '--format=directory', '--jobs=2', '--file', "$folder/dump", 'postgres' ],
	'pg_dump during adds');
$writers->{run}->kill_kill;

sub restore
{
	my ($database, @options) = @_;

	$node->command_ok([ 'pg_restore', '--exit-on-error', @options, '--dbname', $database, "$folder/dump" ],
		"pg_restore @options");
	return;
}

sub check_restored
{
	my ($database) = @_;

	is( query(
			$node, q{
			SELECT sum(missing(filter, 1, high)) FROM filters, progress;
			SELECT min(fill(filter, -50000, -1)) > 49000 FROM filters;
			SELECT sum(missing(filter, 1, high) + missing(filter, -50000, -1)), bool_and(fpr <= target_fpr)
			FROM filters, progress, bf_shared_info(filter)},
			$database),
		"0\nt\n0|t",
		"$database: has every key from before the dump, and grows within its rate");
	return;
}

query($node, "CREATE DATABASE $_") for qw(parallel at_once in_steps);
restore('parallel', '--jobs=2');
check_restored('parallel');
restore('at_once', '--single-transaction');
check_restored('at_once');
restore('in_steps', '--schema-only');
like(error_of($node, "SELECT missing('app.plain', 1, 1)", 'in_steps'),
	qr/has lost its keys/, 'without its data a filter raises an error');
restore('in_steps', '--data-only');
check_restored('in_steps');
like(error_of($node, 'DELETE FROM app.plain', $_), qr/cannot change the rows/, "$_: the table is guarded")
  for qw(parallel in_steps);

# Three subscribers: one with the schema alone, one with a dump, and one that copies nothing.
my $subscriber = start_server('subscriber', 'max_logical_replication_workers = 8', allows_streaming => 'logical');
my %subscriptions = (
	empty => [ 'true', '--schema-only' ],
	dumped => [ 'true' ],
	uncopied => [ 'false' ]);

query($node, 'CREATE TABLE orders (id integer PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES');
query($subscriber, 'CREATE ROLE owner');
for my $name (sort keys %subscriptions)
{
	my ($copy, @options) = @{ $subscriptions{$name} };
	my $publisher = $node->connstr('postgres') =~ s/'/''/gr;

	query($subscriber, "CREATE DATABASE $name");
	$subscriber->command_ok([ 'pg_restore', @options, '--dbname', $name, "$folder/dump" ], "$name: restored");
	query(
		$subscriber, qq{
		CREATE TABLE orders (id integer PRIMARY KEY);
		CREATE SUBSCRIPTION $name CONNECTION '$publisher' PUBLICATION everything WITH (copy_data = $copy)},
		$name);
}
is(query($node, "SET synchronous_commit = on; INSERT INTO orders VALUES (1); SELECT fill('app.plain', -300000, -1) > 0"),
	't', 'a published filter takes keys, and grows');

my $probe = "SELECT missing('app.plain', -10, -1)";

for my $name (sort keys %subscriptions)
{
	ok( $subscriber->poll_query_until(
			$name, "SELECT bool_and(srsubstate = 'r') AND EXISTS (TABLE orders) FROM pg_subscription_rel"),
		"$name: the other tables are replicated");
	like(error_of($subscriber, $probe, $name), qr/is part of a subscription/, "$name: a probe is refused");
}
query($node, "SET synchronous_commit = on; SELECT bf_shared_reset('app.daily'); INSERT INTO orders VALUES (2)");
for my $name (qw(empty dumped))
{
	ok($subscriber->poll_query_until($name, 'SELECT count(*) = 2 FROM orders'), "$name: a reset stops nothing");
	query($subscriber, "DROP SUBSCRIPTION $name", $name);
	like(error_of($subscriber, $probe, $name), qr/has lost its keys/, "$name: and so is one after the subscription");
	is(query($subscriber, "SELECT bf_shared_reset('app.plain', 'k') IS NOT NULL, fill('app.plain', 1, 5)", $name),
		't|5', "$name: until a reset");
}

done_testing();
