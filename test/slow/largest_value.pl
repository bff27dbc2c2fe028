# A value at the size limit survives dump and restore.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";
use PostgreSQL::Test::Utils;
use Test::More;
use Operations qw(start_node as_owner is_wanted);

my $node = start_node('main');
my $folder = PostgreSQL::Test::Utils::tempdir;
my $limit = 480 << 20;

# Besides its layer, such a value has 49 bytes.
my $largest = "bf_create(kind => 'classic', bits => 8.0 * ($limit - 49), key_type => 'bigint')";
my $contents = q{
	SELECT length(f::bytea), md5(f::bytea), true = ALL (bf_contains_each(f, keys)) FROM largest};

as_owner(
	$node, qq{
	CREATE EXTENSION bloomfilter;
	CREATE UNLOGGED TABLE largest AS
	SELECT keys, bf_dense(bf_add_all($largest, keys)) AS f
	FROM (SELECT ARRAY(SELECT generate_series(1, 100000))) AS s (keys)});

my $original = as_owner($node, $contents);

like($original, qr/^$limit\|.*\|t$/, 'the value has the greatest size');
like(
	($node->psql('shop', 'SELECT ' . $largest =~ s/49/48/r))[2],
	qr/larger than the limit of 480 MiB/,
	'one more byte is refused');

my %restorers = (
	plain => [qw(psql -X --quiet --set=ON_ERROR_STOP=1 --file)],
	custom => [qw(pg_restore --exit-on-error)]);

for my $format (grep { is_wanted($_) } sort keys %restorers)
{
	my ($program, @options) = @{ $restorers{$format} };

	$node->safe_psql('postgres', "CREATE DATABASE $format OWNER owner");
	command_ok([ 'pg_dump', "--format=$format", '-f', "$folder/dump", $node->connstr('shop') ],
		"$format: dump");
	command_ok([ $program, '--dbname', $node->connstr($format), @options, "$folder/dump" ],
		"$format: restore");
	is(as_owner($node, $contents, $format), $original, "$format: same value");
	$node->safe_psql('postgres', "DROP DATABASE $format");
}

done_testing();
