# Builds, probes, join filters and indexes on a hypertable, one of whose chunks is compressed, with
# the libraries loaded in either order. An ordinary table with the same rows gives the right answers.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');

sub query { return $node->safe_psql('postgres', shift) }
sub error_of { return ($node->psql('postgres', "\\set VERBOSITY verbose\n" . shift))[2] }

$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->append_conf(
	'postgresql.conf', q{
	shared_preload_libraries = 'timescaledb'
	timescaledb.telemetry_level = off
	timescaledb.max_background_workers = 0});
$node->start;
query(
	q{
	CREATE EXTENSION timescaledb;
	CREATE EXTENSION bloomfilter;
	CREATE TABLE plain_readings AS
	SELECT timestamptz '2020-01-01 00:00+00' + n * interval '2 s' AS at, n AS id, n % 1000 AS sensor,
		md5(n::text) AS trace
	FROM generate_series(1, 120000) AS n;
	CREATE TABLE sensors AS SELECT n AS sensor, n % 50 AS site FROM generate_series(0, 999) AS n;
	CREATE TABLE readings (LIKE plain_readings);
	SELECT create_hypertable('readings', 'at', chunk_time_interval => interval '1 day');
	CREATE INDEX ids ON readings USING bloomfilter (id);
	CREATE INDEX traces ON readings USING bloomfilter (trace) WITH (pages_per_range = 4);
	INSERT INTO readings TABLE plain_readings;
	ALTER TABLE readings SET (timescaledb.compress, timescaledb.compress_segmentby = '');
	SELECT compress_chunk(chunk) FROM show_chunks('readings', older_than => timestamptz '2020-01-02 00:00+00') AS chunk;

	-- The compressed chunk now has a row in its heap as well.
	WITH late AS (INSERT INTO readings VALUES ('2020-01-01 12:00+00', 200000, 7, 'late') RETURNING *)
	INSERT INTO plain_readings TABLE late;
	ANALYZE});

my $probe = 'SELECT count(*) FROM readings WHERE id <@ (SELECT bf_agg(n * 100, 1e4, 1e-9) FROM generate_series(1, 999) AS n)';
my $join = 'SELECT count(*), sum(id) FROM readings JOIN sensors USING (sensor) WHERE site = 7';
my $lookup = q{SELECT id FROM readings WHERE trace = md5('100000')};
my $daily = q{SELECT time_bucket('1 day', at) AS day, bf_agg(id, 2e5) AS f FROM readings GROUP BY 1};
my $prepared = 'PREPARE by_id (integer) AS SELECT trace FROM readings WHERE id = $1;' . 'EXECUTE by_id(5);' x 8;

query("CREATE MATERIALIZED VIEW daily WITH (timescaledb.continuous) AS $daily");

for my $libraries ('timescaledb, bloomfilter', 'bloomfilter, timescaledb')
{
	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$libraries'");
	$node->restart;

	is(query("SET bloomfilter.join_filters = on; $_"), query(s/\breadings\b/plain_readings/gr), "$libraries: $_")
	  for (
		'SELECT md5(bf_agg(id)::text) FROM readings',
		"SELECT md5(f::text) FROM ($daily) AS days ORDER BY day",
		'SELECT trace FROM readings WHERE id IN (5, 100000) ORDER BY id',
		q{SELECT id FROM readings WHERE trace = md5('5')},
		$probe, $join, $lookup, $prepared);
	is( query('SELECT md5(bf_union_agg(f)::text) FROM daily'),
		query('SELECT md5(bf_agg(id, 2e5)::text) FROM plain_readings'),
		'a continuous aggregate rolls up to the bytes of one build');

	like(query("EXPLAIN $probe"), qr/Bloom Scan\) on _hyper_1_2_chunk/, 'an uncompressed chunk gets a Bloom Scan');
	like(query("SET bloomfilter.join_filters = on; EXPLAIN $join"), qr/_hyper_1_2_chunk.*\n *Bloom Join Filter/,
		'an uncompressed chunk gets a join filter');
	like(query("EXPLAIN $lookup"), qr/Index Scan on \S+_traces/, 'an uncompressed chunk uses its range index');
	like(query('EXPLAIN SELECT * FROM readings WHERE id = 0'), qr/Index Scan on \S+_ids/, 'an uncompressed chunk uses its whole-table index');
	like(error_of("SELECT bf_index_contains('$_', 5)"), qr/ERROR:  (0A000|55000|42809)/, "$_ cannot vouch for all rows")
	  for 'ids', '_timescaledb_internal._hyper_1_1_chunk_ids';
}

done_testing();
