# Join filters and batched conditions on tables that are only partly in shared buffers, on a standby,
# and under auto_explain. Each query must give the rows that it gives with the setting off.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf(
	'postgresql.conf', q{
	autovacuum = off
	jit = off
	shared_buffers = 8MB
	max_parallel_workers_per_gather = 0
	session_preload_libraries = bloomfilter});
$primary->start;

# `facts` takes a third of the buffers, and `huge` more than all of them.
$primary->safe_psql(
	'postgres', q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE facts WITH (fillfactor = 50) AS
	SELECT id, id * 7 % 1000 AS k, id % 10 AS tenth FROM generate_series(1, 30000) AS id;
	CREATE TABLE huge WITH (fillfactor = 10) AS TABLE facts;
	CREATE TABLE dim AS SELECT k, k % 10 AS tenth FROM generate_series(0, 999) AS k;
	CREATE INDEX ON facts (k);
	CREATE INDEX ON huge (k);
	CREATE UNIQUE INDEX ON dim (k);
	VACUUM ANALYZE;
	UPDATE facts SET tenth = 0 WHERE id % 700 = 1;
	DELETE FROM facts WHERE id % 900 = 0;});
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->safe_psql('postgres', 'DELETE FROM facts WHERE id % 1100 = 0; UPDATE dim SET tenth = 0 WHERE k = 1');
$primary->wait_for_catchup($standby);

my $workers = 'SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0;
	SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0;';
my $by_pages = 'SET enable_indexscan = off; SET enable_bitmapscan = off;';
my $by_index = 'SET enable_seqscan = off; SET enable_bitmapscan = off;';
my $join = 'SELECT count(*), sum(id) FROM facts f JOIN dim d USING (k) WHERE d.tenth = 0 AND f.tenth < 5';
my $rescans = 'SELECT p, (SELECT sum(id) FROM facts WHERE tenth = p),
	(SELECT count(*) FROM huge WHERE k < 900 + p) FROM generate_series(0, 2) AS p';
my @cases = (
	[ 'pages', $by_pages, $join ],
	[ 'workers', "$by_pages $workers", $join ],
	[ 'no leader', "$by_pages $workers SET parallel_leader_participation = off;", $join ],
	[ 'index', "$by_index SET enable_nestloop = off; SET enable_mergejoin = off;", $join ],
	[ 'bitmap', 'SET enable_seqscan = off; SET enable_indexscan = off;',
		'SELECT count(*), sum(id) FROM facts WHERE (k < 20 OR k > 990) AND tenth < 5' ],
	[ 'parallel index', "$by_index $workers SET enable_nestloop = off;", "$join AND f.k < 900" ],
	[ 'guard', "$by_index SET enable_hashjoin = off; SET enable_mergejoin = off;",
		'SELECT count(id) FROM dim d LEFT JOIN facts f ON f.k = d.k AND f.tenth = 3' ],
	[ 'rescans', 'SET enable_seqscan = on; SET random_page_cost = 0.1; SET enable_bitmapscan = off;', $rescans ]);

# Reading `huge` through its index fills the buffers. Then only these pages of `facts` are read again.
my %cached = (
	nothing => 'false',
	'the start' => q{ctid < '(100,0)'},
	'the middle' => q{ctid > '(70,0)' AND ctid < '(150,0)'},
	'all' => 'ctid > \'(0,0)\'');
my $evict = "$by_index SELECT FROM (SELECT sum(id) FROM huge WHERE k < 500 UNION ALL SELECT sum(id) FROM huge WHERE k >= 500) s;";

for my $node ($primary, $standby)
{
	for my $case (@cases)
	{
		my ($name, $settings, $query) = @$case;
		my $expected = $node->safe_psql('postgres', "$settings $query");
		my $force = "SET bloomfilter.join_filters = force; $settings";

		like($node->safe_psql('postgres', "$force EXPLAIN $query"), qr/Bloom Scan/, "$name: the plan");
		for my $part (sort keys %cached)
		{
			my $warm = "RESET ALL; SET enable_seqscan = off; SELECT FROM (SELECT sum(id) FROM facts WHERE $cached{$part}) s; RESET ALL;";
			my $output = $node->safe_psql('postgres', "$evict $warm $force $query");

			is($output =~ s/^\n+//r, $expected, $node->name . ", $name, with $part cached");
		}
	}
}

# A session's notes on buffers go stale as pages are evicted, and outgrow their room with these four tables.
$primary->safe_psql('postgres', "CREATE TABLE copy$_ WITH (fillfactor = 50) AS TABLE facts; CREATE INDEX ON copy$_ (k)") for 1 .. 4;
my $rounds = join ' ', $by_index, map { "SELECT count(*), sum(id) FROM copy$_ WHERE k < 100;" } (1, 1, 2, 3, 4, 1, 2, 2, 4);
like($primary->safe_psql('postgres', "SET bloomfilter.join_filters = force; $by_index EXPLAIN SELECT sum(id) FROM copy1 WHERE k < 100"),
	qr/Bloom Scan/, 'stale notes: the plan');
is($primary->safe_psql('postgres', "SET bloomfilter.join_filters = force; $rounds"),
	$primary->safe_psql('postgres', $rounds), 'stale notes');

my $offset = -s $primary->logfile;
$primary->safe_psql(
	'postgres', qq{
	LOAD 'auto_explain';
	SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on; SET auto_explain.log_verbose = on;
	SET bloomfilter.join_filters = force; $cases[6][1] $cases[6][2]});
like(slurp_file($primary->logfile, $offset), qr/Bloom Keys.*Bloom Guard.*Rows Removed: [1-9]/s, 'auto_explain');

done_testing();
