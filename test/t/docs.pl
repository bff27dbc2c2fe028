# Runs the SQL of each page of the manual, in order, in one session on a new database.
#
# A statement that ends in "-- returns X" must give X as its last row, as psql -At prints it.
# test/docs/PAGE.sql, if there is one, makes the tables that the page takes for granted.
use strict;
use warnings;

use File::Basename;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;

my $mark = 'end of a checked statement';

for my $page ('README.md', glob 'docs/*.md')
{
	my $sql = join "\n", slurp_file($page) =~ /^```sql\n(.*?)^```/msg;
	my $name = basename($page, '.md');
	my $setup = "test/docs/$name.sql";
	my @expected;

	# That page needs three servers, and shards.pl runs its recipes.
	next if !$sql || $name eq 'shards';
	$sql =~ s/; +-- returns (.*)/push @expected, $1; ";\n\\echo $mark"/ge;
	$node->safe_psql('postgres', qq{CREATE DATABASE "$name"});
	$node->safe_psql($name, 'CREATE EXTENSION bloomfilter') unless $sql =~ /CREATE EXTENSION bloomfilter/;
	$sql = slurp_file($setup) . $sql if -e $setup;

	my ($status, $output, $errors) = $node->psql($name, $sql);

	is($status, 0, "$page runs") or diag $errors;
	is_deeply([ $output =~ /^(.*)\n$mark$/mg ], \@expected, "$page gives what it says") if @expected;
}

done_testing();
