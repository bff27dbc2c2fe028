# The recipes of docs/shards.md, on a coordinator and two shards joined by postgres_fdw.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

sub start_server
{
	my $node = PostgreSQL::Test::Cluster->new(shift);
	$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
	$node->append_conf('postgresql.conf', "autovacuum = off\njit = off\n" . (shift // ''));
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION bloomfilter');
	return $node;
}

# The shards log the plans they run.
my @shards = map {
	start_server(
		"shard_$_", q{
		session_preload_libraries = auto_explain
		auto_explain.log_min_duration = 0
		log_statement = none})
} 0, 1;
my $coordinator = start_server('coordinator');

sub query { return $coordinator->safe_psql('postgres', shift); }

my $columns = 'id bigint, customer_id bigint, email text, token uuid, region region, total integer';
query(
	qq{
	CREATE EXTENSION postgres_fdw;
	CREATE DOMAIN region AS integer;
	CREATE TABLE orders ($columns) PARTITION BY HASH (id);
	CREATE TABLE vips AS
	SELECT id::bigint, id || '\@example.com' AS email, md5(id::text)::uuid AS token
	FROM generate_series(100, 10000, 100) AS id;
	CREATE TABLE filters (name text PRIMARY KEY, f bloomfilter);
	INSERT INTO filters SELECT 'vips', bf_agg(id, NULL, 1e-9) FROM vips;
	INSERT INTO filters SELECT 'large', bf_dense(bf_agg(id, 100000, 1e-9)) FROM vips;
	CREATE TABLE customers AS SELECT generate_series(1, 100000)::bigint AS id;});

# 100,000 orders by 10,000 customers, of whom 1% are in vips.
for my $i (0, 1)
{
	my ($host, $port) = ($shards[$i]->host, $shards[$i]->port);

	$shards[$i]->safe_psql(
		'postgres', qq{
		CREATE DOMAIN region AS integer;
		CREATE TABLE routing ($columns) PARTITION BY HASH (id);
		CREATE TABLE orders PARTITION OF routing FOR VALUES WITH (MODULUS 2, REMAINDER $i);
		INSERT INTO orders
		SELECT id, c, c || '\@example.com', md5(c::text)::uuid, c % 7, id % 50
		FROM generate_series(1::bigint, 100000) AS id, LATERAL (SELECT id % 10000 + 1) AS s (c)
		WHERE satisfies_hash_partition('routing'::regclass, 2, $i, id);
		ANALYZE orders;});
	query(
		qq{
		CREATE SERVER shard_$i FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port',
			dbname 'postgres', extensions 'bloomfilter', async_capable 'true', fetch_size '10000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard_$i;
		CREATE FOREIGN TABLE orders_$i PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER $i)
			SERVER shard_$i OPTIONS (table_name 'orders');});
}
query(
	q{
	ANALYZE orders, vips, filters, customers;
	CREATE FUNCTION foreign_scans(query text) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, TIMING off, FORMAT JSON) ' || query INTO plan;
		RETURN QUERY SELECT jsonb_path_query(plan, 'strict $.** ? (exists(@."Remote SQL"))');
	END $$;});

# Runs a query. Gives the SQL sent to each shard, the rows that came back, and each shard's plans.
sub observe
{
	my ($query, $preamble) = (shift, shift // '');
	my @offsets = map { -s $_->logfile } @shards;
	my @scans = map { [ split /\|/, $_, 2 ] } split /\n/, query(
		qq{
		$preamble;
		SELECT round(((scan -> 'Actual Rows')::numeric + coalesce((scan -> 'Rows Removed by Filter')::numeric, 0))
			* (scan -> 'Actual Loops')::numeric), scan ->> 'Remote SQL'
		FROM foreign_scans(\$query\$$query\$query\$) AS scan});
	my $rows = 0;

	$rows += $_->[0] for @scans;
	return {
		sql => [ map { $_->[1] } @scans ],
		rows => $rows,
		plans => [ map { slurp_file($shards[$_]->logfile, $offsets[$_]) } 0, 1 ]
	};
}

sub count_like
{
	my ($texts, $pattern) = @_;
	return scalar grep { $_ =~ $pattern } @$texts;
}

my $probe = qr/WHERE .*(bf_contains|OPERATOR\(public\.(\@>|<\@)\))/;
my $vips = q{(SELECT f FROM filters WHERE name = 'vips')};

# A local filter is applied on the shards.
my $join = 'SELECT count(*), sum(o.total) FROM orders AS o JOIN vips ON vips.id = o.customer_id';
my $filtered = "$join WHERE (SELECT bf_agg(id) FROM vips) @> o.customer_id";
my $seen = observe($filtered);

is(observe($join)->{rows}, 100000, 'a plain join fetches every row');
is(query($filtered), query($join), 'the filter leaves the result as it is');
is(count_like($seen->{sql}, qr/WHERE \(\(\$1::public\.bloomfilter OPERATOR\(public\.\@>\) customer_id\)\)/),
	2, 'both shards get the filter as a parameter');
cmp_ok($seen->{rows}, '>=', 1000, 'the matching rows are sent');
cmp_ok($seen->{rows}, '<=', 100000 / 40, 'and 40 times fewer in all');
is(count_like($seen->{plans}, qr/Custom Scan \(Bloom Scan\) on orders/), 2, 'both shards run a Bloom Scan');

# Each gives the 1,000 orders of the vips.
sub check_sent
{
	my ($name, $query, $preamble, $remote_sql) = @_;
	my $seen = observe($query, $preamble);

	is_deeply(
		[
			count_like($seen->{sql}, $remote_sql // $probe), $seen->{rows},
			count_like($seen->{plans}, qr/Bloom Scan/)
		],
		[ 2, 1000, 2 ],
		"sent: $name") or diag map { substr($_, 0, 200) . "\n" } @{ $seen->{sql} };
	return;
}

sub check_kept
{
	my ($name, $query, $preamble) = @_;
	my $seen = observe($query, $preamble);

	is_deeply([ count_like($seen->{sql}, $probe), $seen->{rows} ], [ 0, 100000 ], "not sent: $name");
	return;
}

my $select = 'SELECT o.id FROM orders AS o';
my $hex = query("SELECT $vips");
my $large = query(q{SELECT bf_dense(bf_agg(id, 5000, 1e-9)) FROM vips});
my $generic = 'SET plan_cache_mode = force_generic_plan';
my $as_parameter = qr/bf_contains\(\$1::public\.bloomfilter, customer_id\)/;

check_sent('bf_contains', "$select WHERE bf_contains($vips, customer_id)");
check_sent('<@', "$select WHERE customer_id <@ $vips");
check_sent('NOT', "$select WHERE NOT (SELECT bf_agg(id, NULL, 1e-9) FROM customers WHERE id % 100 > 0) @> customer_id");
check_sent('a filter in TOAST', "$select WHERE (SELECT f FROM filters WHERE name = 'large') @> customer_id");
check_sent('a text key', "$select WHERE (SELECT bf_agg(email, NULL, 1e-9) FROM vips) @> email");
check_sent('a uuid key', "$select WHERE (SELECT bf_agg(token, NULL, 1e-9) FROM vips) @> token");
check_sent('a subquery on a CTE', "WITH w AS MATERIALIZED $vips $select WHERE (SELECT f FROM w) @> customer_id");
check_sent('a constant', "$select WHERE '$hex'::bloomfilter @> customer_id");
check_sent('a parameter', "EXECUTE q ('$hex')",
	"$generic; PREPARE q (bloomfilter) AS $select WHERE \$1 @> customer_id");

# These filters are moved into InitPlans.
check_sent('a large constant', "$select WHERE '$large'::bloomfilter @> customer_id", '', $as_parameter);
check_sent('a bytea parameter', "EXECUTE q ('$hex')",
	"$generic; PREPARE q (bytea) AS $select WHERE bf_contains(\$1, customer_id)", $as_parameter);
check_sent('a stable function that the shards lack', "$select WHERE named('vips') @> customer_id",
	q{CREATE FUNCTION named(text) RETURNS bloomfilter STABLE LANGUAGE sql SET search_path = public
	AS 'SELECT f FROM filters WHERE name = $1'}, $as_parameter);

my $joined = "$select, filters WHERE name = 'vips' AND f @> customer_id";

check_kept('IS NOT FALSE', "$select WHERE $vips @> customer_id IS NOT FALSE");
check_kept('a row key', "$select WHERE bf_contains((SELECT bf_agg((id, email)) FROM vips), (customer_id, email))");
check_kept('a domain column', "$select WHERE $vips @> region");
check_kept('a domain column with a cast', "$select WHERE $vips @> region::integer");
check_kept('a joined filter', $joined);

is(observe("$select WHERE $vips @> customer_id + 0")->{rows}, 1000, 'sent: an expression as the key');
query(q{CREATE FOREIGN TABLE regions (region integer) SERVER shard_0 OPTIONS (table_name 'orders')});
is(observe("SELECT region FROM regions WHERE $vips @> region")->{rows},
	0, 'sent: a domain column declared with its base type');
is(observe("$select WHERE $vips @> customer_id OR $vips IS NULL")->{rows}, 1000, 'sent: OR with a test for NULL');
is(observe("$select WHERE (SELECT f FROM filters WHERE false) @> customer_id")->{rows},
	0, 'a NULL filter passes no row');

# Each shard builds a filter, and the coordinator unites them.
my $united = q{
	SELECT bf_union_agg(f) FROM (
		SELECT bf_agg(customer_id, 10000) FROM orders_0
		UNION ALL
		SELECT bf_agg(customer_id, 10000) FROM orders_1
	) AS parts (f)};

$seen = observe($united);
is(count_like($seen->{sql}, qr/^SELECT public\.bf_agg\(customer_id, 10000::double precision\) FROM/),
	2, 'both shards get the aggregate');
is($seen->{rows}, 2, 'each sends one row');
is(count_like($seen->{plans}, qr/Custom Scan \(Bloom Build\)/), 2, 'both shards run a Bloom Build');
is(query("SELECT ($united) = bf_agg(id, 10000) FROM customers WHERE id <= 10000"),
	't', 'the union has the bytes of one build');

my $semi_join = 'SELECT count(*) FROM customers WHERE id IN (SELECT customer_id FROM orders)';
is(query("SELECT count(*) FROM customers WHERE ($united) @> id AND id <= 10000"),
	query($semi_join), 'the union passes every local row that has a match');
is(observe('SELECT bf_agg(customer_id, bf_create(10000, 0.001)) FROM orders_0')->{rows},
	1, 'sent: bf_agg with bf_create');
is(observe('SELECT bf_agg(customer_id) FROM orders', 'SET enable_partitionwise_aggregate = on')->{rows},
	100000, 'not sent: bf_agg over the partitioned table');

# A filter goes from one shard to the other through the coordinator.
$seen = observe('SELECT id FROM orders_1 WHERE (SELECT bf_agg(id, NULL, 1e-9) FROM orders_0) @> id');
is($seen->{rows}, 1, 'only the filter travels between shards with no key in common');

query("ALTER SERVER shard_$_ OPTIONS (ADD use_remote_estimate 'true')") for 0, 1;
check_sent('a subquery, with remote estimates', "$select WHERE $vips @> customer_id");
check_sent('a joined filter, with remote estimates', $joined);

query("ALTER SERVER shard_$_ OPTIONS (DROP extensions)") for 0, 1;
check_kept('anything, without the extensions option', "$select WHERE $vips @> customer_id");

done_testing();
