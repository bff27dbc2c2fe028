# A window keeps a key for long enough, forgets it in time, and holds its rate in bounded space.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";

use SharedFilter;
use Test::More;

my $node = start_server('main', 'autovacuum = off');

# Each step adds three times the capacity, and probes the batches before it. Every call is timed on
# both sides, so that a slow machine can only reduce the number of checks that apply.
query(
	$node, q{
	SELECT bf_shared_create('recent', bf_create(500), '30 ms');
	CREATE TABLE probes (step integer, youngest interval, oldest interval, missing integer);
	CREATE TABLE states (step integer, fpr float8, bytes bigint, layers integer, passing integer);

	DO $$
	DECLARE
		started timestamptz[];
		ended timestamptz[];
		before timestamptz;
		absent integer;
	BEGIN
		FOR step IN 1..200 LOOP
			started[step] := clock_timestamp();
			PERFORM fill('recent', step * 1500, step * 1500 + 1499);
			ended[step] := clock_timestamp();
			FOR earlier IN greatest(step - 5, 1)..step LOOP
				before := clock_timestamp();
				absent := missing('recent', earlier * 1500, earlier * 1500 + 1499);
				INSERT INTO probes
				VALUES (step, before - ended[earlier], clock_timestamp() - started[earlier], absent);
			END LOOP;
			INSERT INTO states
			SELECT step, fpr, bytes, layers, 1000 - missing('recent', -1000 * step, -1000 * step + 999)
			FROM bf_shared_info('recent');
			PERFORM pg_sleep_until(started[step] + '15 ms');
		END LOOP;
	END $$;
});
is(query($node, "SELECT count(*) > 20, sum(missing) FROM probes WHERE oldest < '30 ms'"),
	't|0', 'a key passes for a whole window');
is(query($node, "SELECT count(*) > 20, avg(missing) >= 0.99 * 1500 FROM probes WHERE youngest > '60 ms'"),
	't|t', 'and is forgotten within two');
is(query($node, 'SELECT max(fpr) <= 0.01, avg(passing) <= 10, max(layers) >= 4 FROM states'),
	't|t|t', 'the rate holds over 100 windows, each of which grows');
cmp_ok(query($node, 'SELECT max(bytes) / 8192 FROM states'), '<=', 16, 'the rows are used again');

# Adding a key again renews it, and does not call it new.
is( query(
		$node, q{
		SELECT bf_shared_create('renewed', bf_create(100), '200 ms') IS NOT NULL;
		DO $$
		DECLARE
			last timestamptz := '-infinity';
			started timestamptz;
		BEGIN
			PERFORM bf_shared_add('renewed', 'once');
			FOR step IN 1..12 LOOP
				started := clock_timestamp();
				ASSERT NOT bf_shared_add('renewed', 'often') OR clock_timestamp() - '200 ms'::interval > last;
				ASSERT bf_shared_export('renewed') @> 'often' OR clock_timestamp() - started > '200 ms';
				last := started;
				PERFORM pg_sleep(0.05);
			END LOOP;
		END $$;
		SELECT bf_shared_contains('renewed', 'once'), bf_shared_export('renewed') @> 'once';
		SELECT pg_sleep(0.4) IS NOT NULL;
		SELECT bf_shared_contains('renewed', 'often'), layers, cardinality FROM bf_shared_info('renewed');
		SELECT bf_shared_add('renewed', 'often')}),
	"t\nf|f\nt\nf|0|0\nt",
	'a repeat is renewed, and an idle filter forgets with no add');

# WAL, between two checkpoints and so without page images.
query($node, "SELECT bf_shared_create('plain', bf_create(1e5))");

sub wal_per_key
{
	my ($adds) = @_;

	return query(
		$node, qq{
		SELECT pg_current_wal_insert_lsn() AS start \\gset
		SELECT count($adds) AS unused FROM generate_series(1, 20000) AS n \\gset
		SELECT floor((pg_current_wal_insert_lsn() - :'start') / 20000)});
}

cmp_ok(wal_per_key("bf_shared_add('plain', n)"), '<', 100, 'a new key writes little WAL');
is(wal_per_key("bf_shared_add('plain', n)"), 0, 'a repeat writes none');

done_testing();
