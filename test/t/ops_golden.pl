# The server, and a reader that shares no code with it, on the values in test/golden/.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use List::Util qw(all sum0);
use PostgreSQL::Test::Utils;
use Test::More;
use Operations qw(@KINDS start_node as_owner);
use Reader qw(read_value key_hash passes patched);
use Reference qw(xxh64);

sub rows_of
{
	return map { [ split /\t/ ] } grep { !/^#/ } split /\n/,
	  slurp_file("$FindBin::RealBin/../golden/$_[0]");
}

my @keys = rows_of('keys.tsv');
my @absent = map { xxh64(pack 'q<', -$_) } 0 .. 500;
my (@queries, @names, %covered);

for my $row (rows_of('values.tsv'))
{
	my ($set, $history, $passing, $settings, $value) = @$row;
	my $filter = read_value(pack 'H*', $value);
	my @members =
	  $set =~ /^\d+$/
	  ? map { [ $set, 'bigint', $_, unpack 'H*', pack 'q<', $_ ] } 1 .. $set
	  : grep { $_->[0] eq $set } @keys;
	my $name = "value @{[ @names + 1 ]} ($KINDS[ $filter->{kind} - 1 ], $set, $history)";
	my $list = join ', ', map { "('$_->[2]'::$_->[1])" } @members;
	my $convert = $filter->{version} == 1 ? 'bf_dense' : '';
	my $rebuilt = $history eq 'built' ? "$convert(bf_agg(key, '$settings'::bloomfilter)) = f" : 'true';

	$covered{"$filter->{kind} $filter->{key_code}"} = 1;
	ok((all { passes($filter, key_hash($filter, pack 'H*', $_->[3])) } @members),
		"$name: the reader finds the keys");
	is(sum0(grep { passes($filter, $absent[$_]) } 1 .. 500), $passing, "$name: absent keys");
	push @names, $name;
	push @queries, qq{
		SELECT bool_and(f @> key), $rebuilt
		FROM (VALUES $list) AS v (key), CAST('$value' AS bloomfilter) AS f GROUP BY f;};
}
is(scalar keys %covered, 20 * @KINDS, 'every kind has every key type');

my $node = start_node('main');
my @answers = split /\n/,
  as_owner($node,
	"CREATE EXTENSION bloomfilter; CREATE TYPE pair AS (n integer, s text); @queries");

is($answers[$_], 't|t', "$names[$_]: the server finds the keys, and builds the same bytes")
  for 0 .. $#names;

for my $row (rows_of('patches.tsv'))
{
	my ($name, $old, $new, $patch) = @$row;
	my ($applied, $dense, $made) = split /\|/, as_owner(
		$node, qq{
		SELECT bf_patch('$old', '\\x$patch'), bf_dense('$old'), bf_diff('$old', '$new')}) =~ s/\\x//gr;

	is($applied, $new, "$name: the server applies the patch");
	is(unpack('H*', patched(map { pack 'H*', $_ } $old, $dense, $made)),
		$new, "$name: the reader applies the server's patch");
}

done_testing();
