# Kills a whole server at once, as a power cut would but for the operating system's cache.
package Crash;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';

our @EXPORT = qw(kill_server restart_killed kill_and_restart);

# A process's state and its parent's ID; nothing if it has ended.
sub state_and_parent
{
	my ($pid) = @_;

	open my $stat, '<', "/proc/$pid/stat" or return;
	return (<$stat> // '') =~ /.*\) (\S) (\d+)/;
}

# No process of the server gets to write anything more. The postmaster is stopped before its
# children are listed: one that started later could wait for ever on a lock of the killed ones.
sub kill_server
{
	my ($node) = @_;
	my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /^(\d+)/;

	kill 'STOP', $postmaster;
	usleep(1000) until ((state_and_parent($postmaster))[0] // 'T') eq 'T';

	my @children = grep { ((state_and_parent($_))[1] // 0) == $postmaster }
	  map { m{(\d+)$} } glob '/proc/[0-9]*';

	$node->kill9;
	kill 'KILL', @children;
	return;
}

# A start fails until the last of the killed processes is gone.
sub restart_killed
{
	my ($node) = @_;

	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		unlink $node->data_dir . '/postmaster.pid', $node->host . '/.s.PGSQL.' . $node->port . '.lock';
		return if $node->start(fail_ok => 1);
		usleep(100_000);
	}
	BAIL_OUT('the server did not start again');
}

sub kill_and_restart
{
	my ($node) = @_;

	kill_server($node);
	restart_killed($node);
	return;
}

1;
