# Join filters that postgres_fdw sends to a remote server: here, other databases of the same server.
# Each query must give the rows that it gives with the setting off.
use strict;
use warnings;

use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->append_conf(
	'postgresql.conf', q{
	autovacuum = off
	jit = off
	max_prepared_transactions = 1
	enable_mergejoin = off
	session_preload_libraries = bloomfilter});
$node->start;

sub query { return $node->safe_psql('postgres', shift); }

my $version = query('SHOW server_version_num');
my ($host, $port) = ($node->host, $node->port);

sub add_server
{
	my ($name, $database, $options) = @_;
	query(
		qq{
		CREATE SERVER $name FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname '$database' $options);
		CREATE USER MAPPING FOR PUBLIC SERVER $name
			OPTIONS (user '${\ query('SELECT user')}', password_required 'false');});
}

# 2,000 orders by 200 customers, of whom 10 are in segment 0. Both tables have NULL keys.
my $keys = q{
	k::smallint AS small, k::bigint AS big, k * 1.5 AS number, 'k' || k AS string,
	('k' || k)::varchar(8) AS short, ('k' || k)::char(8) AS padded, ('k' || k)::bytea AS bytes,
	md5(k::text)::uuid AS token, date '2020-01-01' + k AS day,
	timestamp '2020-01-01' + k * interval '1 day' AS stamp,
	timestamptz '2020-01-01 00:00+00' + k * interval '24 hours' AS instant, k::float8 AS float};
my $orders = qq{
	CREATE TABLE orders AS SELECT id, k, $keys
	FROM generate_series(1, 2000) AS id, LATERAL (SELECT nullif(id % 201, 0)) AS s (k);
	ANALYZE orders;};

query('CREATE EXTENSION bloomfilter; CREATE EXTENSION postgres_fdw');
my %remote_setups = (
	remote => 'CREATE EXTENSION bloomfilter',
	old => q{CREATE EXTENSION bloomfilter VERSION '1.0'},
	lacking => '',
	elsewhere => 'CREATE SCHEMA tools; CREATE EXTENSION bloomfilter SCHEMA tools',
	latin => 'CREATE EXTENSION bloomfilter');
for my $name (sort keys %remote_setups)
{
	query("CREATE DATABASE $name TEMPLATE template0" . ($name eq 'latin' ? ' ENCODING LATIN1' : ''));
	$node->safe_psql($name, "$remote_setups{$name}; $orders");
	add_server($name, $name, q{, extensions 'postgres_fdw, bloomfilter'});
	query(
		"CREATE SCHEMA $name; IMPORT FOREIGN SCHEMA public FROM SERVER $name INTO $name;
		ANALYZE $name.orders");
}
add_server('unnamed', 'remote', '');
add_server('async', 'remote', q{, extensions 'bloomfilter', async_capable 'true'});
query(
	qq{
	CREATE TABLE customers AS SELECT k, n % 20 AS segment, $keys
	FROM generate_series(1, 220) AS n, LATERAL (SELECT CASE WHEN n <= 200 THEN n END) AS s (k);
	CREATE INDEX ON customers (k);
	ANALYZE customers;
	CREATE FOREIGN TABLE orders (id integer, k integer) SERVER remote;
	ANALYZE orders;});

# Runs a query with the setting off and with $mode, and compares the rows. Returns what became of
# each remote filter: the number of keys sent, or why none were. Sets $plan and $fetched.
my ($plan, $fetched);

sub nodes_of
{
	my $top = shift;
	return ($top, map { nodes_of($_) } @{ $top->{Plans} // [] });
}

sub filters_of
{
	my ($sql, $setup, $mode) = @_;
	my $set = ($setup // '') . '; SET bloomfilter.join_filters =';
	my $run = "BEGIN; $sql; ROLLBACK; SELECT '--';";
	my ($off, $on, $json) = split /^--\n/m,
	  query("$set off; $run SET bloomfilter.join_filters = ${\ ($mode // 'force')}; $run
		BEGIN; EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) $sql; ROLLBACK");

	is(join("\n", sort split /\n/, $on), join("\n", sort split /\n/, $off), "same rows: $sql");
	$plan = $json;

	my @nodes = nodes_of(decode_json($json)->[0]{Plan});
	$fetched = 0;
	$fetched += $_->{'Actual Rows'} for grep { $_->{'Remote SQL'} } @nodes;
	return join ', ', map { $_->{'Keys Sent'} // $_->{'Not Sent'} // 'never executed' }
	  grep { ($_->{'Custom Plan Provider'} // '') eq 'Bloom Remote Filter' } @nodes;
}

sub check
{
	my ($expected, $sql, @options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is(filters_of($sql, @options), $expected, "filters: $sql") or diag $plan;
}

my $unfit = 'remote server lacks the extension, or its column differs';
my $join = 'SELECT id FROM orders JOIN customers c USING (k)';
my $few = '(SELECT * FROM customers WHERE segment = 0) AS c';

check(10, "$join WHERE segment = 0");
like($plan, qr/WHERE \(\(k OPERATOR\(public\.<@\) \$1::public\.bloomfilter\)\)/, 'the remote SQL');
ok($fetched >= 99 && $fetched < 200, "99 rows match, and $fetched of 2000 are fetched");
like(
	query("SET bloomfilter.join_filters = force; EXPLAIN (VERBOSE) $join"),
	qr/Remote Filter Keys 1.*Remote SQL: [^\n]*<@.*Bloom Remote Filter/s,
	'EXPLAIN shows the filter');
unlike(query("EXPLAIN (VERBOSE) $join"), qr/Bloom|<@/, 'none with the setting off');

# Kinds of join. A foreign row that is returned without a match must be fetched.
check('', "$join WHERE segment = 0", 'SET bloomfilter.enable_scan = off');
check(10, "SELECT id FROM orders WHERE k IN (SELECT k FROM $few)");
check(10, "SELECT k FROM $few WHERE k IN (SELECT k FROM orders)");
check(10, "SELECT c.k, id FROM $few LEFT JOIN orders o ON o.k = c.k");
check(10, "SELECT c.k, id FROM orders o RIGHT JOIN $few ON c.k = o.k");
check(10, "SELECT k FROM $few WHERE NOT EXISTS (SELECT FROM orders WHERE k = c.k AND id < 99)");
check('', "SELECT c.k, id FROM orders o LEFT JOIN $few ON c.k = o.k");
check('', "SELECT c.k, id FROM orders o FULL JOIN $few ON c.k = o.k");
check('', "SELECT id FROM orders o WHERE NOT EXISTS (SELECT FROM $few WHERE k = o.k)");
check('', "SELECT k FROM $few WHERE k NOT IN (SELECT k FROM orders)");
check('', "SELECT id FROM orders o JOIN $few ON o.k = c.k OR id = c.k");
check(
	'', "SELECT n, id FROM generate_series(19, 21) AS n LEFT JOIN $few ON c.k = n
	JOIN orders o ON o.k = coalesce(c.k, 7)");
check(
	10, "SELECT n, id FROM generate_series(19, 21) AS n LEFT JOIN $few ON c.k = n
	LEFT JOIN orders o ON o.k = c.k");
check(10, "$join JOIN customers d ON d.k = c.k WHERE d.segment = 0");

# Key types, and pairs of types.
sub on { return "SELECT id FROM remote.orders o JOIN $few ON $_[0]"; }
check(10, on("o.$_ = c.$_"))
  for qw(small big number string short padded bytes token day stamp instant);
check(10, on($_))
  for 'o.small = c.big', 'o.big = c.k', 'o.short = c.string', 'o.string = lower(c.short)',
  'o.string = c.padded', 'o.padded = c.short', 'o.string = c.string COLLATE "POSIX"';
check('', on($_))
  for 'o.float = c.float', 'o.day = c.stamp', 'o.stamp = c.instant', 'o.short = c.padded',
  'o.k = c.number', 'o.k + 1 = c.k';

# Conditions that could fail are left out of the key scan. No order has the key 0.
check(10, "$join WHERE $_")
  for 'segment IN (0, 99)', 'c.k % 20 = 0', 'number <= 15', q{string LIKE 'k5_'},
  q{day < timestamp '2020-01-12'}, q{segment = 0 AND instant < now() - interval '1 day'};
check(
	201, "$join WHERE 100 / c.big > 10",
	'CREATE TEMP TABLE customers AS SELECT k, k AS big FROM generate_series(0, 200) AS k;
	CREATE INDEX ON customers (k); SET enable_hashjoin = off; SET enable_seqscan = off;
	SET enable_material = off; SET join_collapse_limit = 1');
check(
	200, 'EXECUTE q', qq{
	SET plan_cache_mode = force_generic_plan; SET app.segment = 0;
	PREPARE q AS $join WHERE segment = current_setting('app.segment')::integer});
check('', "$join WHERE segment = 0 AND random() < 2");
check(10, "SELECT id, random() < 2 FROM orders JOIN $few USING (k)");

# Servers that cannot probe, or must not be asked to.
check(10, "SELECT id FROM old.orders JOIN $few USING (k)");
check($unfit, "SELECT id FROM $_.orders JOIN $few USING (k)") for qw(lacking elsewhere);
check(10, "SELECT id FROM latin.orders JOIN $few USING (k)");
check($unfit, "SELECT id FROM latin.orders JOIN $few USING (string)");
query(q{CREATE FOREIGN TABLE unnamed (id integer, k integer) SERVER unnamed OPTIONS (table_name 'orders')});
check('', "SELECT id FROM unnamed JOIN $few USING (k)");

# Columns that are declared with another type than they have, and names that need quotes.
$node->safe_psql('remote', q{CREATE SCHEMA "it's"; CREATE VIEW "it's"."a\b" AS SELECT id, k AS "K'" FROM orders});
query(
	q{
	CREATE FOREIGN TABLE mistyped (id integer, k text, padded text, number numeric(9, 0), small bigint)
		SERVER remote OPTIONS (table_name 'orders');
	CREATE FOREIGN TABLE renamed (id integer, k integer OPTIONS (column_name 'K'''))
		SERVER remote OPTIONS (schema_name 'it''s', table_name 'a\b');
	CREATE TABLE spellings AS SELECT '7' AS k, 'k7      ' AS padded, 11.0 AS number, 7 AS small});
check($unfit, "SELECT id FROM mistyped JOIN spellings USING ($_)") for qw(k padded number);
check(1, 'SELECT id FROM mistyped JOIN spellings USING (small)');
check(10, "SELECT id FROM renamed JOIN $few USING (k)");

# Release 1.0 reads only format 1, however few the keys are.
for my $count (0, 1, 3, 200)
{
	my $offset = -s $node->logfile;
	check($count,
		"SELECT id FROM customers c LEFT JOIN orders USING (k) WHERE big <= $count OR big IS NULL");
	like(slurp_file($node->logfile, $offset), qr/\$1 = '(\\x)?424c4d4601/, "$count keys: format 1");
}

# Partitions share one key scan. One is local, and one has its columns in another order.
query(
	q{
	CREATE TABLE parted (id integer, k integer) PARTITION BY RANGE (id);
	CREATE TABLE parted_0 PARTITION OF parted FOR VALUES FROM (0) TO (500);
	INSERT INTO parted_0 SELECT * FROM orders WHERE id < 500;
	CREATE TABLE parted_rest PARTITION OF parted DEFAULT PARTITION BY RANGE (id);});
for my $i (1 .. 3)
{
	my ($from, $to) = (500 * $i, 500 * $i + 500);
	$node->safe_psql('remote',
		"CREATE VIEW parted_$i AS SELECT * FROM orders WHERE id >= $from AND id < $to");
	query(
		"CREATE FOREIGN TABLE parted_$i (k integer, id integer) SERVER ${\ ($i < 3 ? 'async' : 'remote')};
		ALTER TABLE parted_rest ATTACH PARTITION parted_$i FOR VALUES FROM ($from) TO ($to)");
}
query('ANALYZE parted');
check('10, 10, 10', "SELECT id FROM parted JOIN $few USING (k)", 'SET enable_async_append = off');
check('10, 10, 10', "SELECT id FROM parted JOIN $few USING (k)");
like($plan, qr/"Async Capable": true/, 'the Append stays asynchronous');
is(scalar(() = $plan =~ /Remote Filter Keys/g), 1, 'one key scan');
check(10, "SELECT id FROM parted JOIN $few USING (k) WHERE id >= 1500 + length(user) * 0 AND id < 2000");
check("10, $unfit",
	"SELECT id FROM (TABLE orders UNION ALL SELECT id, k FROM lacking.orders) AS o JOIN $few USING (k)"
);
check('', 'SELECT o.id FROM old.orders o JOIN parted p USING (k) WHERE p.id IN (7, 1007)');

# Rescans, other parameters, and prepared statements.
check(10,
	"SELECT n, (SELECT count(*) FROM orders JOIN $few USING (k) WHERE id > n * 500) FROM generate_series(1, 3) AS n"
);
check(200, "SELECT n, (SELECT sum(id) FROM orders JOIN customers USING (k) WHERE segment = n) FROM generate_series(1, 3) AS n");
check(
	10, 'EXECUTE q(2, 700)',
	"SET plan_cache_mode = force_generic_plan; PREPARE q AS $join WHERE segment = \$1 AND id > \$2");
is( query(
		"SET bloomfilter.join_filters = force; SET plan_cache_mode = force_generic_plan;
		PREPARE q AS SELECT min(id) FROM orders JOIN customers USING (k) WHERE segment = \$1;
		EXECUTE q(3); EXECUTE q(4); BEGIN; UPDATE customers SET segment = 4 WHERE k = 1; EXECUTE q(4); ROLLBACK"
	),
	"3\n4\n1",
	'each execution builds its own filter, on its own snapshot');
check(10, "WITH j AS MATERIALIZED ($join WHERE segment = 0) TABLE j UNION ALL TABLE j");
check(
	10, "$join WHERE segment = 0",
	'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; SET '
	  . ($version >= 160000 ? 'debug_parallel_query' : 'force_parallel_mode') . ' = on');

# Statements that change or lock rows.
check(10, "UPDATE orders o SET id = -id FROM $few WHERE c.k = o.k RETURNING id");
check(10, 'DELETE FROM customers c USING orders o WHERE c.k = o.k AND segment = 0 RETURNING c.k');
check(10, "$join WHERE segment = 0 FOR UPDATE");
check(
	'serializable transaction',
	"$join WHERE segment = 0",
	'SET default_transaction_isolation = serializable');

# A row that another transaction changes meanwhile is rechecked, under EvalPlanQual.
query('CREATE TABLE tallies AS SELECT k, 0 AS n FROM generate_series(1, 3) AS k');
query(
	q{BEGIN; UPDATE tallies SET n = 10 WHERE k = 1; UPDATE tallies SET k = 9 WHERE k = 2;
	PREPARE TRANSACTION 'other'});
my $update = IPC::Run::start(
	[
		'psql', '-Xq', $node->connstr('postgres'), '-c', 'SET bloomfilter.join_filters = force',
		'-c', 'UPDATE tallies t SET n = n + 1 FROM orders o WHERE o.k = t.k AND id < 200'
	]);
$node->poll_query_until('postgres', 'SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
query(q{COMMIT PREPARED 'other'});
$update->finish;
is(query('TABLE tallies ORDER BY k'), "1|11\n3|1\n9|0", 'a concurrent update');

# The keys of hidden rows stay here.
query(
	q{
	CREATE ROLE reader;
	CREATE TABLE guarded AS SELECT k, segment FROM customers;
	ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
	CREATE POLICY own ON guarded USING (segment = 3 AND current_user = 'reader');
	CREATE VIEW barrier WITH (security_barrier) AS SELECT k FROM customers WHERE segment + 0 = 0;
	CREATE VIEW plain AS SELECT k FROM customers WHERE segment + 0 = 0;
	GRANT SELECT ON orders, guarded, barrier, plain TO reader;});
my $as_reader = 'SET app.segment = 3; SET ROLE reader';
check(10, 'SELECT id FROM orders JOIN guarded USING (k)', $as_reader);
check('', "SELECT id FROM orders JOIN $_ USING (k)", $as_reader) for qw(barrier plain);
check(200, 'SELECT id FROM orders JOIN plain USING (k)');
for my $policy ('segment + 0 = 3', q{segment = current_setting('app.segment')::integer},
	'k IN (SELECT k FROM barrier)')
{
	query("ALTER POLICY own ON guarded USING ($policy)");
	check('', 'SELECT id FROM orders JOIN guarded USING (k)', $as_reader);
}

# Costs and memory.
$node->safe_psql('remote',
	'CREATE TABLE large AS SELECT id, id % 5000 AS k FROM generate_series(1, 60000) AS id; ANALYZE large');
query(
	q{
	CREATE FOREIGN TABLE large (id integer, k integer) SERVER remote OPTIONS (fetch_size '10000');
	CREATE TABLE many AS SELECT generate_series(1, 4000) AS k;
	ANALYZE many});
my $large = "SELECT count(*) FROM large JOIN $few USING (k)";
check(10, $large, '', 'on');
check('', "$large WHERE id = 20", '', 'on');
my $explain = "EXPLAIN (ANALYZE) SELECT FROM renamed JOIN $few USING (k);";
my @plans = split /Execution Time/, query("SET bloomfilter.join_filters = on; $explain $explain");
like($plans[0], qr/Not Sent: too few remote rows/, 'a table without statistics proves small');
unlike($plans[1], qr/Remote Filter/, 'and is then left alone');
query('ANALYZE large');
check(10, $large, '', 'on');
check('', "$join WHERE segment = 0", '', 'on');
check('', 'SELECT count(*) FROM large JOIN many USING (k)', '', 'on');
check('', "SELECT true FROM large JOIN $few USING (k) LIMIT 1", '', 'on');
check('', "SELECT k FROM large JOIN $few USING (k) ORDER BY k LIMIT 1", 'SET enable_sort = off');
like($plan, qr/"Remote SQL": "[^"]*ORDER BY/, 'that scan is ordered');
check(
	'too many keys',
	'SELECT count(*) FROM large JOIN many USING (k)',
	q{SET work_mem = '64kB'; SET hash_mem_multiplier = 1});

# A statement's filters share its memory.
my $roomy = q{SET work_mem = '256kB'; SET hash_mem_multiplier = 1};
my $with_many = 'SELECT count(*) FROM large JOIN many USING (k)';
check(4000, $with_many, $roomy);
check(join(', ', ('too many keys') x 3), join(' UNION ALL ', ($with_many) x 3), $roomy);

# Without statistics the plan seems too cheap for local filters, but it must follow the setting too.
my ($with, $without) = split /^--\n/m, query(
	qq{
	CREATE FOREIGN TABLE unanalyzed (id integer, k integer, string text, short varchar(8), token uuid) SERVER remote
		OPTIONS (table_name 'orders');
	ALTER SERVER remote OPTIONS (ADD fdw_tuple_cost '0.01');
	SET bloomfilter.join_filters = on;
	PREPARE cached AS SELECT o.* FROM unanalyzed o JOIN $few USING (k);
	EXPLAIN EXECUTE cached;
	SELECT '--';
	SET bloomfilter.join_filters = off;
	EXPLAIN EXECUTE cached;});
like($with, qr/\A[^\n]*\.\.1\d\d\.\d\d .*Bloom Remote Filter/s, 'a plan that costs under 200 has a filter');
unlike($without, qr/Bloom/, 'and loses it when the setting is turned off');

done_testing();
