# Strings hash as UTF-8, so a filter means the same in databases of different encodings.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;
$node->safe_psql('postgres', q{CREATE DATABASE latin1 ENCODING 'LATIN1' TEMPLATE template0});
$node->safe_psql($_, 'CREATE EXTENSION bloomfilter') for qw(postgres latin1);

my $word = q{U&'caf\00E9'};

is($node->safe_psql('latin1', "SELECT octet_length($word)"), 4, 'the databases store unlike bytes');

# The two encodings put the keys of this object, which are sorted by length, in opposite orders.
my $object = q{jsonb_build_object(U&'\00E9\00E9', 1, 'abc', U&'\00FC')};

for my $key (
	"'plain'::text", "${word}::text", "${word}::varchar", "${word}::name",
	"${word}::char(9)", "ARRAY[$word]", "(1, $word)", $object)
{
	my $filter = $node->safe_psql('postgres', "SELECT bf_agg($key, NULL, 1e-9)");
	my $shard = $node->safe_psql('postgres', "SELECT bf_shard(k, 1000000) FROM (SELECT $key OFFSET 0) AS s (k)");

	is( $node->safe_psql(
			'latin1', qq{
			SELECT bf_agg($key, NULL, 1e-9), bf_contains('$filter', $key), bf_shard(k, 1000000)
			FROM (SELECT $key OFFSET 0) AS s (k) GROUP BY 3}),
		"$filter|t|$shard",
		$key);
}

my $filter = $node->safe_psql('postgres', "SELECT bf_agg($word, NULL, 1e-9)");

is($node->safe_psql('latin1', "SELECT bf_contains_each('$filter', ARRAY[$word, 'cafe'])"),
	'{t,f}', 'a batch');

# Byte 0x81 has no equivalent in UTF-8. A range index must take it, and add no error to a query.
$node->safe_psql('postgres', q{CREATE DATABASE win1252 ENCODING 'WIN1252' TEMPLATE template0});
$node->safe_psql(
	'win1252', q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE logs (t text COLLATE "C", n name, tags varchar[], words tsvector);
	CREATE INDEX logs_search ON logs USING bloomfilter (t, n, tags array_element_ops, words);
	INSERT INTO logs SELECT s, s, ARRAY[s], s::tsvector FROM unnest(ARRAY[chr(129), chr(233)]) AS s});
for my $condition (
	't = chr(129)', 't = chr(233)::name', 'n = chr(129) COLLATE "C"', 'n = chr(233)::name',
	'tags && ARRAY[chr(129)::varchar]', 'words @@ chr(129)::tsquery')
{
	my $query = "SELECT count(*) FROM logs WHERE $condition";

	like($node->safe_psql('win1252', "SET enable_seqscan = off; EXPLAIN $query; $query"),
		qr/Index Cond.*\n1\z/s, "a range index finds $condition");
}

# citext's equality depends on the database's locale.
SKIP:
{
	skip 'citext is not installed', 1
	  if $node->psql('postgres', 'CREATE EXTENSION citext') != 0;

	my (undef, undef, $error) = $node->psql('postgres', q{SELECT bf_agg('A'::citext)});

	like($error, qr/type citext cannot be a bloomfilter key/, 'citext is refused');
}

done_testing();
