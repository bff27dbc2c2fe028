# A shared filter outgrows the largest value, under a statement_timeout far shorter than its growth.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";

use SharedFilter;
use Test::More;

my $node = start_server('main', 'shared_buffers = 1GB');

# Each generation has 250 MiB, and the second is made when the window turns. We start just after a turn.
query(
	$node, q{
	SELECT pg_sleep(30 - extract(epoch FROM clock_timestamp()) % 30);
	SELECT bf_shared_create('large', bf_create(bits => 250 * 8 * 2 ^ 20), '30 s', unlogged => true);
	SELECT fill('large', 1, 100000)});

my ($cancelled, $bytes) = (0, 0);

until ($bytes > 500 * 2**20)
{
	$cancelled += error_of($node, "SET statement_timeout = 20; SELECT bf_shared_add('large', 0)") =~ /timeout/;
	$bytes = query($node, "SELECT pg_relation_size('large') FROM pg_sleep(0.1)");
	die 'the filter does not grow' if $cancelled > 500;
}
query($node, "SELECT bf_shared_add('large', 0)");
cmp_ok($cancelled, '>', 1, 'growth went on where each timeout had stopped it');
like(error_of($node, "SELECT bf_shared_export('large')"), qr/does not fit one bloomfilter value/, 'the export is refused');
is( query(
		$node, q{
		SELECT fill('large', 100001, 200000), missing('large', 100001, 200000);
		SELECT count(*) = count(DISTINCT id), count(*) = max(id) + 1 FROM large}),
	"100000|0\nt|t",
	'but it takes and finds keys, and has each row once');

done_testing();
