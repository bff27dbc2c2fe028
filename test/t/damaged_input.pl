# Damaged bytes are refused by text input, by the cast from bytea and by binary COPY.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Reference qw(sealed);

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;

my $folder = PostgreSQL::Test::Utils::tempdir;

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE target (f bloomfilter);
	CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		EXECUTE statement;
		RETURN 'accepted';
	EXCEPTION WHEN OTHERS THEN
		RETURN CASE WHEN SQLERRM = 'invalid bloomfilter value' THEN SQLSTATE ELSE SQLERRM END;
	END $$;
});

# The distinct outcomes of text input, the cast and binary COPY, over all values.
sub outcomes
{
	my @values = @_;
	my $rows = '';

	for my $i (0 .. $#values)
	{
		open my $file, '>:raw', "$folder/$i" or die "$folder/$i: $!";
		print $file "PGCOPY\n\377\r\n\0", pack('N N n N/a* n', 0, 0, 1, $values[$i], 0xFFFF);
		close $file;
		$rows .= "$folder/$i\t" . unpack('H*', $values[$i]) . "\n";
	}
	return $node->safe_psql(
		'postgres', qq{
		CREATE TEMP TABLE input (file text, hex text);
		COPY input FROM STDIN;\n$rows\\.
		SELECT DISTINCT outcome(format('SELECT %L::bloomfilter', '\\x' || hex)),
			outcome(format('SELECT %L::bytea::bloomfilter', '\\x' || hex)),
			outcome(format('COPY target FROM %L (FORMAT binary)', file))
		FROM input});
}

sub bytes_of
{
	return pack 'H*', $node->safe_psql('postgres', "SELECT encode(($_[0])::bytea, 'hex')");
}

sub patched
{
	my ($value, $offset, $bytes) = @_;

	substr($value, $offset, length $bytes) = $bytes;
	return $value;
}

# The value with each byte in turn XORed with each mask.
sub changes
{
	my ($value, @masks) = @_;

	return map {
		my $at = $_;
		map { patched($value, $at, substr($value, $at, 1) ^ chr) } @masks
	} 0 .. length($value) - 1;
}

my $accepted = 'accepted|accepted|accepted';
my $refused = '22P02|22P03|22P03';
my %good = (
	plain => bytes_of('bf_add(bf_create(1), 1)'),
	empty => bytes_of('bf_create(10)'),
	layered => bytes_of(
		q{bf_add(bf_create(bits => 256, hash_key => 'k'), (1, 'a'))
		|| bf_add(bf_create(bits => 512, hash_key => 'k'), (2, 'b'))}));

for my $name (sort keys %good)
{
	my $value = $good{$name};
	my @masks = $name eq 'plain' ? (1 .. 255) : map { 1 << $_ } 0 .. 7;

	is(outcomes($value, sealed(substr $value, 0, -8)), $accepted, "$name: intact");
	is(outcomes("$value\0", map { substr $value, 0, $_ } 0 .. length($value) - 1),
		$refused, "$name: every other length");
	is(outcomes(changes($value, @masks)), $refused, "$name: changed bytes");
}

# docs/format.md gives the offsets.
my $body = substr $good{plain}, 0, -8;
my @wrong_headers = (
	[ 'magic', 0, 'X' ],
	[ 'version', 4, "\0" ],
	[ 'kind 0', 5, "\0" ],
	[ 'kind 200', 5, chr 200 ],
	[ 'on_full 0', 6, "\0" ],
	[ 'on_full 200', 6, chr 200 ],
	[ 'hashes without bits', 7, chr 8 ],
	[ 'fpr 0', 8, pack 'd<', 0 ],
	[ 'fpr 1', 8, pack 'd<', 1 ],
	[ 'fpr NaN', 8, "\xFF" x 8 ],
	[ 'capacity', 16, "\xFF" x 8 ],
	[ 'bits without hashes', 24, pack 'V', 256 ],
	[ 'no layers', 28, pack 'v', 0 ],
	[ 'two layers', 28, pack 'v', 2 ],
	[ 'most layers', 28, "\xFF\xFF" ],
	[ 'key type size', 30, "\xFF" ],
	[ 'hash key size', 31, "\xFF" ],
	[ 'key type 0', 32, "\0" ],
	[ 'key type 200', 32, chr 200 ],
	[ 'array of nothing', 32, chr 19 ],
	[ 'layer of no bits', 33, pack 'V', 0 ],
	[ 'layer of a part of a block', 33, pack 'V', 255 ],
	[ 'layer past the end', 33, pack 'V', 0xFFFFFF00 ],
	[ 'layer of no hashes', 37, pack 'V', 0 ],
	[ 'layer of endless hashes', 37, pack 'V', 0xFFFFFFF8 ]);

is(outcomes(sealed(patched($body, $_->[1], $_->[2]))), $refused, "right checksum, wrong $_->[0]")
  for @wrong_headers;

done_testing();
