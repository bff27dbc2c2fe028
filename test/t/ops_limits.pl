# An ordinary role that asks for too much gets a quick error, or a statement that it can cancel.
# test/slow/interrupts.pl does the same at the size limit.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use Test::More;
use Time::HiRes qw(time);
use Operations qw(@KINDS start_node as_owner);

# These take a fraction of a second on an idle machine.
my $PATIENCE = 10;
my $node = start_node('main');

as_owner(
	$node, q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE keys (k integer, padding integer);
	INSERT INTO keys SELECT generate_series(1, 200000);
	ALTER TABLE keys ALTER k SET STATISTICS 10000;
	ANALYZE keys;
	CREATE INDEX keys_k ON keys USING bloomfilter (k);

	-- The most layers, with the most hashes, and so full that a probe tries many of those.
	CREATE FUNCTION layered(kind text, layers integer) RETURNS bloomfilter IMMUTABLE RETURN (
		SELECT bf_union_agg(bf_dense(bf_add_all(
			bf_create(kind => kind, bits => 4 * (2000 + i), hashes => 128),
			ARRAY(SELECT generate_series(CASE kind WHEN 'classic' THEN -150 ELSE -40 END, -1)))))
		FROM generate_series(1, layers) AS i);
	CREATE TABLE slow AS SELECT layered('classic', 1024) AS classic, layered('counting', 1024) AS counting;
	CREATE FUNCTION constant() RETURNS bloomfilter IMMUTABLE RETURN (SELECT classic FROM slow);

	CREATE FUNCTION nested(opening text, depth integer, closing text) RETURNS text IMMUTABLE
	RETURN repeat(opening, depth) || '1' || repeat(closing, depth)});

sub fails_soon
{
	my ($sql, $error, $name) = @_;
	my $start = time;
	my (undef, undef, $stderr) = $node->psql(
		'shop', $sql,
		extra_params => [ '-U', 'owner', '--set=VERBOSITY=verbose' ],
		timeout => 6 * $PATIENCE);
	my $seconds = time - $start;

	$name //= $sql;
	like($stderr, qr/ERROR:  $error/, $name);
	cmp_ok($seconds, '<', $PATIENCE, sprintf '%s: after %.2f s', $name, $seconds);
	return;
}

for my $kind (@KINDS)
{
	fails_soon("SELECT bf_create($_, kind => '$kind')", '54000: .*(too large|480 MiB)')
	  for '1e9', '2e8, 1e-10', '1e12, 0.5', q{'Infinity'};
}
fails_soon(@$_)
  for (
	[ 'SELECT bf_agg(k, 1e10) FROM (SELECT generate_series(1, 1e12)) AS s (k)', '54000: .*480 MiB' ],
	[ 'SELECT bf_create(bits => 2 ^ 32)', '22023: bits must be' ],
	[ q{SELECT bf_create(kind => 'classic', bits => 64, hashes => 129)}, '22023: .*hashes 129' ],
	[ q{SELECT bf_create(hash_key => repeat('k', 256)::bytea)}, '22023: hash_key must be' ],
	[ q{SELECT layered('classic', 1000000)}, '54000: .*1024 layers' ],
	[ q{SELECT bf_agg(1, bf_create(kind => 'cuckoo')) FROM keys}, '54000: ' ],
	[ 'CREATE INDEX ON keys USING bloomfilter (k) WITH (capacity = 1e12)', '54000: .*480 MiB' ],
	[ 'SELECT bf_shard(' . 'ROW(' x 500 . 1 . ')' x 500 . ', 2)', '54000: .*too complex', 'deep row' ],
	[ 'SELECT bf_shard(ROW(' . join(',', 1 .. 1600) . '), 2)', '54000: .*too complex', 'wide row' ],
	[ q{SELECT bf_add(bf_create(), nested('[', 1000000, ']')::jsonb)}, '54001: ' ],
	[ q{SELECT bf_create(key_type => 'jsonb') @> nested('[', 1000000, ']')}, '54001: ' ],
	[ q{SELECT bf_create(key_type => 'int[]') @> nested('{', 1000000, '}')}, '54000: .*dimensions' ],
	[ 'SELECT bf_add_all(bf_create(), array_fill(true, ARRAY[200000000]))', '54000: array size' ]);

# Each would run for many seconds.
my $many = 'ARRAY(SELECT generate_series(1, 1000000))';
my $classic = '(SELECT classic FROM slow)';
my $huge_numbers = q{array_fill('1e131071'::numeric, ARRAY[10000000])};

fails_soon("SET statement_timeout = 500; $_", '57014: ', "timeout: $_")
  for (
	"SELECT bf_contains_each(classic, $many) FROM slow",
	"SELECT bf_add_all(counting, $many) FROM slow",
	"SELECT bf_remove_all(counting, $many) FROM slow",
	"SELECT count(*) FROM keys WHERE k <@ $classic",
	'SELECT sum(bf_count(counting, k)) FROM slow, keys',
	"SELECT bf_add_all(bf_create(), $huge_numbers)",
	'SELECT bf_agg(k * 1e131000) FROM keys',
	'CREATE INDEX ON keys USING bloomfilter ((k * 1e131000))',
	'SELECT bf_union_agg(classic) FROM slow, keys');

# The planner probes a constant filter with each value in the statistics.
fails_soon(
	'SET statement_timeout = 500; EXPLAIN '
	  . join(' UNION ALL ', ('SELECT FROM keys WHERE k <@ constant()') x 200),
	'57014: ', 'timeout: planning');

done_testing();
