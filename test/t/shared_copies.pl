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

# Each subscriber starts from a part of the dump. The last gets its triggers after it has copied the rows.
my $subscriber = start_server('subscriber', "max_logical_replication_workers = 12\nmax_worker_processes = 16",
	allows_streaming => 'logical');
my %subscriptions = (
	empty => [ 'true', '--schema-only' ],
	dumped => [ 'true' ],
	uncopied => [ 'false' ],
	unguarded => [ 'true', '--section=pre-data' ]);
my @names = sort keys %subscriptions;

sub restore_subscriber
{
	my ($name, @options) = @_;

	$subscriber->command_ok([ 'pg_restore', @options, '--dbname', $name, "$folder/dump" ], "$name: restored @options");
	return;
}

query(
	$node, q{
	CREATE TABLE orders (id integer PRIMARY KEY);
	CREATE PUBLICATION everything FOR ALL TABLES;
	CREATE PUBLICATION only_orders FOR TABLE orders});
query($subscriber, 'CREATE ROLE owner');
for my $name (@names)
{
	my ($copy, @options) = @{ $subscriptions{$name} };
	my $publisher = $node->connstr('postgres') =~ s/'/''/gr;

	query($subscriber, "CREATE DATABASE $name");
	restore_subscriber($name, @options);
	query(
		$subscriber, qq{
		CREATE TABLE orders (id integer PRIMARY KEY);
		SET session_replication_role = replica;
		CREATE SUBSCRIPTION $name CONNECTION '$publisher' PUBLICATION everything WITH (copy_data = $copy)},
		$name);
}
is(query($node, "SET synchronous_commit = on; INSERT INTO orders VALUES (1); SELECT fill('app.plain', -300000, -1) > 0"),
	't', 'a published filter takes keys, and grows');

my $probe = "SELECT missing('app.plain', -10, -1)";

for my $name (@names)
{
	ok( $subscriber->poll_query_until(
			$name, "SELECT bool_and(srsubstate = 'r') AND EXISTS (TABLE orders) FROM pg_subscription_rel"),
		"$name: the other tables are replicated");
	restore_subscriber($name, '--section=post-data') if $name eq 'unguarded';
	like(error_of($subscriber, $_, $name), qr/is part of a subscription/, "$name: refuses $_")
	  for $probe, "SELECT bf_shared_reset('app.plain')";
}

# A dump leaves out which tables a subscription has.
$subscriber->command_ok([ 'pg_dump', '--no-subscriptions', '--file', "$folder/again.sql", 'uncopied' ],
	'pg_dump of a subscriber');
query($subscriber, 'CREATE DATABASE again');
query($subscriber, slurp_file("$folder/again.sql"), 'again');
like(error_of($subscriber, $probe, 'again'), qr/was part of a subscription/, 'its restored filter is refused too');

query($node, "SET synchronous_commit = on; SELECT bf_shared_reset('app.daily'); INSERT INTO orders VALUES (2)");
for my $name (@names)
{
	ok($subscriber->poll_query_until($name, 'SELECT count(*) = 2 FROM orders'), "$name: a reset stops nothing");
	query($subscriber,
		$name eq 'dumped' ? "ALTER SUBSCRIPTION $name SET PUBLICATION only_orders" : "DROP SUBSCRIPTION $name", $name);
	like(error_of($subscriber, $probe, $name), qr/was part of a subscription/,
		"$name: a probe is refused after the subscription");
}
for my $name (qw(empty uncopied unguarded))
{
	is( query(
			$subscriber, "SET ROLE owner; SELECT bf_shared_reset('app.plain', 'k') IS NOT NULL, fill('app.plain', 1, 5)",
			$name),
		't|5', "$name: until a reset");
}
is( query(
		$subscriber, "SET ROLE owner; DROP TRIGGER bf_shared_subscribed ON app.plain; SELECT missing('app.plain', 1, 5000)",
		'dumped'),
	'0', 'an owner who drops the mark has the old keys back');

done_testing();
