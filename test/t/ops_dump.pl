# An ordinary role's database survives pg_dump in each format, and binary COPY.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use PostgreSQL::Test::Utils;
use Test::More;
use Operations qw(start_node as_owner fill_shop shop_contents check_shop);

my $node = start_node('main');
my $folder = PostgreSQL::Test::Utils::tempdir;

fill_shop($node);

my $original = shop_contents($node);
my @psql = qw(psql -X --quiet --set=ON_ERROR_STOP=1 --file);
my @pg_restore = qw(pg_restore --exit-on-error);

for my $case (
	[ 'plain', ['--format=plain'], \@psql ],
	[ 'inserts', [ '--format=plain', '--rows-per-insert=50' ], \@psql ],
	[ 'custom', ['--format=custom'], [ @pg_restore, '--jobs=2' ] ])
{
	my ($name, $options, $restore) = @$case;
	my @database = ('--username=owner', '--dbname', $node->connstr($name));

	$node->safe_psql('postgres', "CREATE DATABASE $name OWNER owner");
	command_ok([ 'pg_dump', '-U', 'owner', @$options, '-f', "$folder/$name", $node->connstr('shop') ],
		"$name: dump");
	command_ok([ $restore->[0], @database, @$restore[ 1 .. $#$restore ], "$folder/$name" ],
		"$name: restore");
	check_shop($node, $name, $original, $name);
}

$node->safe_psql(
	'shop', qq{
	COPY filters TO '$folder/filters' (FORMAT binary);
	COPY posts TO '$folder/posts' (FORMAT binary);
	TRUNCATE filters, posts;
	COPY filters FROM '$folder/filters' (FORMAT binary);
	COPY posts FROM '$folder/posts' (FORMAT binary)});
check_shop($node, 'shop', $original, 'binary COPY');

is( as_owner(
		$node, q{
		SET client_min_messages = warning;
		DROP EXTENSION bloomfilter CASCADE;
		SELECT count(*) FROM pg_depend WHERE refobjid = 'bf'::regnamespace}),
	0,
	'the owner drops the extension, and nothing stays in its schema');

done_testing();
