# What the tests of shared filters share: a server, and SQL that adds and checks ranges of keys.
package SharedFilter;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use Test::More;

our @EXPORT = qw(start_server query error_of);

sub start_server
{
	my ($name, $settings, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(%options);
	$node->append_conf('postgresql.conf',
		"log_statement = none\nshared_buffers = 16MB\nmax_wal_size = 1GB\njit = off\n" . ($settings // ''));
	$node->start;
	query(
		$node, q{
		CREATE EXTENSION bloomfilter;
		CREATE FUNCTION keys(low bigint, high bigint) RETURNS bigint[]
			RETURN ARRAY(SELECT generate_series(low, high));
		CREATE FUNCTION trues(answers boolean[]) RETURNS integer
			RETURN cardinality(array_positions(answers, true));
		CREATE FUNCTION fill(filter regclass, low bigint, high bigint) RETURNS integer
			RETURN trues(bf_shared_add_each(filter, keys(low, high)));
		CREATE FUNCTION missing(filter regclass, low bigint, high bigint) RETURNS integer
			RETURN high - low + 1 - trues(bf_shared_contains_each(filter, keys(low, high)));
	});
	return $node;
}

sub query
{
	my ($node, $sql, $database) = @_;

	return $node->safe_psql($database // 'postgres', $sql);
}

sub error_of
{
	my ($node, $sql, $database) = @_;

	return ($node->psql($database // 'postgres', $sql))[2];
}

1;
