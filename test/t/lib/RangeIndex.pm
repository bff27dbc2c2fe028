# What the tests of the range index share: a table `logs` whose index `logs_keys` gains segments
# early and often, clients that write to it in each way, and a check that its rows are found.
package RangeIndex;

use strict;
use warnings;

use Exporter 'import';
use Test::More;

our @EXPORT = qw(create_logs finds_all_logs log_segments @LOG_WRITERS $LOG_READER);

# The update gives old pages many more keys than their filters were sized for.
our @LOG_WRITERS = (
	'INSERT INTO logs SELECT FROM generate_series(1, 10);',
	q{SELECT copy_logs();},
	q{UPDATE logs SET k = DEFAULT, tags = ARRAY(SELECT nextval('log_keys') FROM generate_series(1, 100))
	WHERE id IN (SELECT id FROM logs WHERE id % 7 = 0 ORDER BY id DESC LIMIT 2 FOR UPDATE SKIP LOCKED);});

# The newest rows are those that an index would lack.
our $LOG_READER = 'SELECT 1 / (lost_logs(40) = 0)::int;';

sub create_logs
{
	my ($node) = @_;

	$node->safe_psql(
		'postgres', q{
		CREATE SEQUENCE log_keys;
		CREATE TABLE logs (
			id bigserial PRIMARY KEY,
			k uuid DEFAULT md5(nextval('log_keys')::text)::uuid,
			tags bigint[] DEFAULT ARRAY[nextval('log_keys'), nextval('log_keys')],
			note text DEFAULT repeat('x', 200)
		) WITH (fillfactor = 60);
		CREATE INDEX logs_keys ON logs USING bloomfilter (k, tags array_element_ops)
			WITH (pages_per_range = 2);

		-- With volatile defaults COPY would not buffer its rows, so the keys go through a file.
		CREATE FUNCTION copy_logs() RETURNS void LANGUAGE plpgsql AS $$
		DECLARE
			file text = current_setting('data_directory') || '/../rows_' || pg_backend_pid();
		BEGIN
			EXECUTE format($sql$
				COPY (SELECT md5(nextval('log_keys')::text), ARRAY[nextval('log_keys')]
					FROM generate_series(1, 60)) TO %1$L;
				COPY logs (k, tags) FROM %1$L$sql$, file);
		END $$;

		-- How many of the newest rows a lookup of their keys does not find.
		CREATE FUNCTION lost_logs(newest bigint) RETURNS bigint LANGUAGE sql STABLE
		SET enable_seqscan = off SET jit = off AS $$
			SELECT count(*) FROM (SELECT * FROM logs ORDER BY id DESC LIMIT newest) AS r
			WHERE NOT EXISTS (SELECT FROM logs WHERE k = r.k AND tags @> r.tags OFFSET 0)
		$$;
	});
	return;
}

sub finds_all_logs
{
	my ($node, $name) = @_;

	# The statistics of the transaction show that the lookups went through the index.
	is( $node->safe_psql(
			'postgres', q{
			BEGIN;
			SELECT lost_logs(NULL);
			SELECT pg_stat_get_xact_numscans('logs_keys'::regclass) = count(*) FROM logs;
			COMMIT}),
		"0\nt",
		"$name: the range index finds every row");
	return;
}

sub log_segments
{
	my ($node) = @_;

	return $node->safe_psql('postgres', "SELECT layers FROM bf_index_info('logs_keys')");
}

1;
