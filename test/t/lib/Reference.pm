# XXH64 and Parquet's split block, written from their specifications, to check the extension against.
package Reference;

use strict;
use warnings;
no warnings 'portable';
use Exporter 'import';

our @EXPORT_OK = qw(xxh64 split_blocks sealed);

my ($P1, $P2, $P3, $P4, $P5) = (
	0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9,
	0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5);
our @SALTS = (
	0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
	0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31);

# Arithmetic modulo 2^64.
sub unsigned { return unpack 'Q', pack 'q', shift }
sub add { use integer; return unsigned($_[0] + $_[1]) }
sub mul { use integer; return unsigned($_[0] * $_[1]) }
sub rotate { return $_[0] << $_[1] | $_[0] >> (64 - $_[1]) }
sub mix { return mul(rotate(add($_[0], mul($_[1], $P2)), 31), $P1) }

sub xxh64
{
	my ($rest) = @_;
	my $length = length $rest;
	my $take = sub { return unpack $_[0], substr $rest, 0, $_[1], '' };
	my $hash = $P5;

	if ($length >= 32)
	{
		my @lanes = (add($P1, $P2), $P2, 0, mul($P1, -1));

		@lanes = map { mix($_, $take->('Q<', 8)) } @lanes while length $rest >= 32;
		$hash = 0;
		$hash = add($hash, rotate($lanes[$_], (1, 7, 12, 18)[$_])) for 0 .. 3;
		$hash = add(mul($hash ^ mix(0, $_), $P1), $P4) for @lanes;
	}
	$hash = add($hash, $length);
	$hash = add(mul(rotate($hash ^ mix(0, $take->('Q<', 8)), 27), $P1), $P4)
	  while length $rest >= 8;
	$hash = add(mul(rotate($hash ^ mul($take->('V', 4), $P1), 23), $P2), $P3)
	  if length $rest >= 4;
	$hash = mul(rotate($hash ^ mul($_, $P5), 11), $P1) for unpack 'C*', $rest;
	$hash = mul($hash ^ $hash >> 33, $P2);
	$hash = mul($hash ^ $hash >> 29, $P3);
	return $hash ^ $hash >> 32;
}

# The bytes of so many blocks, with these hashes inserted.
sub split_blocks
{
	my ($blocks, @hashes) = @_;
	my @words = (0) x (8 * $blocks);

	for my $hash (@hashes)
	{
		my $first = 8 * (($hash >> 32) * $blocks >> 32);

		$words[ $first + $_ ] |= 1 << ((mul($hash, $SALTS[$_]) & 0xFFFFFFFF) >> 27) for 0 .. 7;
	}
	return pack 'V*', @words;
}

# A value's body followed by its checksum.
sub sealed { return $_[0] . pack 'Q<', xxh64($_[0]) }

1;
