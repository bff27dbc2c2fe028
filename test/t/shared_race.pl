# Writers that race for the same keys: none is new twice, and none is denied once it is added.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use LiveIndex qw(start_clients finish_clients);
use SharedFilter;
use Test::More;

my $node = start_server('main', 'synchronous_commit = off');

# A writer that lags meets only repeats, and so soon catches up. All are thus at the same keys when
# a filter grows, and with so small a capacity each grows often. Batches are shuffled, so that
# writers want the same rows in different orders.
query(
	$node, q{
	CREATE TABLE filters AS
	SELECT n, bf_shared_create('f' || n, bf_create(1, CASE n % 2 WHEN 0 THEN 0.01 ELSE 1e-7 END)) AS filter
	FROM generate_series(1, 40) AS n;
	CREATE UNLOGGED TABLE told (filter regclass, new_keys bigint[]);

	CREATE FUNCTION race(size integer) RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
		filter regclass;
		batch bigint[];
		answers boolean[];
		new_keys bigint[];
	BEGIN
		FOR filter IN SELECT f.filter FROM filters AS f ORDER BY n LOOP
			new_keys := '{}';
			FOR low IN 1..5000 BY 100 LOOP
				batch := ARRAY(SELECT k FROM generate_series(low, low + 99) AS k ORDER BY random());
				IF size = 1 THEN
					answers := ARRAY(SELECT bf_shared_add(filter, k) FROM unnest(batch) AS k);
				ELSE
					answers := bf_shared_add_each(filter, batch);
				END IF;
				new_keys := new_keys || ARRAY(SELECT k FROM unnest(batch, answers) AS a (k, new) WHERE new);
				ASSERT missing(filter, low, low + 99) = 0, 'an added key is denied';
			END LOOP;
			INSERT INTO told VALUES (filter, new_keys);
		END LOOP;
	END $$;
});

my @racing = map { start_clients($node, '-c 2 -t 1', "SELECT race($_);") } 1, 100;

finish_clients($_, 'writers race through growth') for @racing;
is( query(
		$node, q{
		SELECT count(*) - count(DISTINCT (filter, k)), count(*) > 0.99 * 40 * 5000
		FROM told, unnest(new_keys) AS k;
		SELECT sum(missing(filter, 1, 5000)), min(layers) >= 4, bool_and(fpr <= target_fpr)
		FROM filters, bf_shared_info(filter)}),
	"0|t\n0|t|t",
	'no key was new twice, none is lost, and the rates hold');

# Keys come from the clock, so that all writers have the same ones when the window turns. A key may
# be new again only after a whole window, which a writer that was held up can bring about.
query(
	$node, q{
	SELECT bf_shared_create('recent', bf_create(100, 1e-4), '20 ms');
	CREATE UNLOGGED TABLE timed (key bigint, started timestamptz, ended timestamptz);

	CREATE FUNCTION race_the_clock() RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
		started timestamptz := clock_timestamp();
		low bigint := extract(epoch FROM started) * 1e5;
		answers boolean[] := bf_shared_add_each('recent', keys(low, low + 49));
		ended timestamptz := clock_timestamp();
	BEGIN
		ASSERT missing('recent', low, low + 49) = 0 OR clock_timestamp() > started + '20 ms',
			'a key is denied within its window';
		INSERT INTO timed SELECT low + n - 1, started, ended FROM unnest(array_positions(answers, true)) AS n;
	END $$;
});
finish_clients(start_clients($node, '-c 4 -T 2', 'SELECT race_the_clock();'),
	'writers race through turns of a window');
is( query(
		$node, q{
		SELECT count(*) > 1000 FROM timed;
		SELECT count(*) FROM timed AS a JOIN timed AS b USING (key)
		WHERE a.ctid < b.ctid AND greatest(a.ended, b.ended) - least(a.started, b.started) < '20 ms'}),
	"t\n0",
	'no key was new twice within a window');

# Maintenance moves the rows under writers and readers that stay connected.
query($node, q{SELECT bf_shared_create('moved', bf_create(1000)); CREATE INDEX ON moved (id DESC); CREATE SEQUENCE batches});

my $writers = start_clients(
	$node, '-c 3 -t 150 -R 300', q{
	SELECT nextval('batches') * 200 AS low \gset
	SELECT fill('moved', :low, :low + 199);
	SELECT 1 / (missing('moved', :low, :low + 199) = 0)::integer;
});

query($node, 'VACUUM FULL moved; SELECT pg_sleep(0.05); CLUSTER moved USING moved_id_idx; VACUUM moved')
  for 1 .. 8;
finish_clients($writers, 'writers go on through VACUUM FULL and CLUSTER');
is(query($node, "SELECT missing('moved', 200, 451 * 200 - 1)"), 0, 'and lose no key');

# An open transaction that has grown a filter holds up neither other adds nor a reset.
my $open = $node->background_psql('postgres');

$open->query_safe("BEGIN; SELECT fill('moved', -300000, -1)");
is( query(
		$node, q{
		SET lock_timeout = '10s';
		SELECT fill('moved', -1000, -1), fill('moved', 1e6::bigint, 1.5e6::bigint) > 0;
		SELECT bf_shared_reset('moved') IS NOT NULL}),
	"0|t\nt",
	'uncommitted adds are visible, and hold no lock');
is($open->query_safe("SELECT missing('moved', -1000, -1)"), 1000, 'the open transaction sees the reset');
$open->quit;

done_testing();
