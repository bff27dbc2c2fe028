# With JIT forced on, every plan node and function gives the answer that it gives without.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use Test::More;
use Operations qw(start_node as_owner);

my $node = start_node('main');

plan skip_all => 'this server has no JIT provider'
  if as_owner($node, 'SELECT pg_jit_available()') ne 't';

# Compiled tuple deforming relies on NOT NULL, alignment, and columns that old rows lack.
as_owner(
	$node, q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE sales (id integer NOT NULL, gone text, note text, item bigint, amount numeric);
	INSERT INTO sales SELECT i, 'x', nullif('n' || i % 700, 'n0'), nullif(i % 3000, 7), i % 100
	FROM generate_series(1, 30000) AS i;
	ALTER TABLE sales DROP gone, ADD region integer NOT NULL DEFAULT 5;
	CREATE TABLE items AS SELECT i * 37::bigint AS item, 'n' || i AS note FROM generate_series(1, 60) AS i;
	CREATE TABLE filters AS
	SELECT bf_agg(item) AS items, bf_agg(note) AS notes, bf_agg((item, 5)) AS pairs FROM items;
	ANALYZE sales, items, filters});

my $totals = 'SELECT count(*), sum(s.amount + s.region), max(s.note) FROM sales AS s';
my @queries = (
	[ 'Bloom Scan', "$totals WHERE item <@ (SELECT items FROM filters) AND id % 3 = 0" ],
	[ 'Bloom Scan', "$totals WHERE NOT (SELECT notes FROM filters) @> note" ],
	[ 'Bloom Scan', "$totals WHERE (SELECT pairs FROM filters) @> (item, region)" ],
	[ 'Bloom Build', 'SELECT md5(bf_agg(item)::text) FROM sales' ],
	[ 'Bloom Collect', "$totals JOIN items USING (item)" ],
	[ 'Bloom Collect', "$totals WHERE note IN (SELECT note FROM items)" ],
	[   'Aggregate', q{
		SELECT md5(bf_union_agg(f)::text), sum(bf_count(f, 9)), sum(bf_shard(amount, 9))
		FROM (SELECT amount, bf_agg(item, bf_create(4e4, kind => 'counting')) AS f
			FROM sales GROUP BY amount) AS parts} ]);

my $plain = q{
	LOAD 'bloomfilter';
	SET jit = off;
	SET bloomfilter.enable_scan = off;
	SET max_parallel_workers_per_gather = 0;
};
my $forced = q{
	LOAD 'bloomfilter';
	SET jit_above_cost = 0;
	SET bloomfilter.join_filters = force;
};
my %modes = (
	optimized => "$forced SET jit_inline_above_cost = 0; SET jit_optimize_above_cost = 0;",
	parallel => "$forced SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
		SET min_parallel_table_scan_size = 0;");

for my $i (0 .. $#queries)
{
	my ($node_name, $query) = @{ $queries[$i] };
	my $expected = $node->safe_psql('shop', "$plain $query");

	for my $mode (sort keys %modes)
	{
		my ($answer, $plan) = split /\n/,
		  $node->safe_psql('shop', "$modes{$mode} $query; EXPLAIN $query"), 2;

		like($plan, qr/$node_name.*^JIT:/ms, "query $i, $mode: $node_name is compiled");
		like($plan, qr/Gather/, "query $i, $mode: has workers") if $mode eq 'parallel' && $i < 6;
		is($answer, $expected, "query $i, $mode: same answer");
	}
}

done_testing();
