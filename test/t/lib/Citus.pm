# A Citus cluster for the tests in test/citus/.
package Citus;

use strict;
use warnings;

use PostgreSQL::Test::Cluster;

# Starts a coordinator and two workers, each with these further settings. Returns the coordinator.
sub start_cluster
{
	my @settings = @_;
	my ($coordinator, @workers) = map { PostgreSQL::Test::Cluster->new($_) } qw(coordinator first second);

	for my $node ($coordinator, @workers)
	{
		$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
		$node->append_conf(
			'postgresql.conf', join "\n", qq{
			shared_preload_libraries = 'citus, bloomfilter'
			max_connections = 100
			citus.enable_statistics_collection = off
			citus.local_hostname = '@{[ $node->host ]}'
			citus.node_conninfo = 'sslmode=disable'}, @settings);
		$node->start;
		$node->safe_psql('postgres', 'CREATE EXTENSION bloomfilter; CREATE EXTENSION citus');
	}
	$coordinator->safe_psql('postgres', sprintf q{SELECT citus_add_node('%s', %d)}, $_->host, $_->port)
	  for @workers;
	return $coordinator;
}

1;
