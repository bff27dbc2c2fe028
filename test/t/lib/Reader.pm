# Probes a value of any kind and applies patches, by the rules of docs/format.md and with no code of the extension.
package Reader;

use strict;
use warnings;
no warnings 'portable';
use Exporter 'import';

use Digest::SHA qw(hmac_sha256);
use Reference qw(xxh64 sealed);

our @EXPORT_OK = qw(read_value key_hash passes patched);

*add = \&Reference::add;
*mul = \&Reference::mul;

sub remix
{
	my $z = add($_[0], mul($_[1], 0x9e3779b97f4a7c15));

	$z = mul($z ^ $z >> 30, 0xbf58476d1ce4e5b9);
	$z = mul($z ^ $z >> 27, 0x94d049bb133111eb);
	return $z ^ $z >> 31;
}

# The high half of a 128-bit product.
sub scale
{
	my ($a, $b, $c, $d) = map { ($_ >> 32, $_ & 0xFFFFFFFF) } @_;
	my $middle = $a * $d + ($b * $d >> 32);

	return $a * $c + ($middle >> 32) + (($middle & 0xFFFFFFFF) + $b * $c >> 32);
}

# A layer's bits are a string of 0 and 1.
sub field { return oct '0b' . reverse substr $_[0], $_[1], $_[2] }

sub in_blocks
{
	my ($bits, $hashes, undef, $hash) = @_;

	for my $round (0 .. $hashes / 8 - 1)
	{
		my $h = $round == 0 ? $hash : remix($hash, $round);
		my $block = ($h >> 32) * (length($bits) >> 8) >> 32;

		for my $word (0 .. 7)
		{
			my $bit = (mul($h, $Reference::SALTS[$word]) & 0xFFFFFFFF) >> 27;

			return 0 unless field($bits, 256 * $block + 32 * $word + $bit, 1);
		}
	}
	return 1;
}

sub in_cells
{
	my ($width, $bits, $hashes, undef, $h) = @_;

	for (1 .. $hashes)
	{
		return 0 unless field($bits, $width * scale($h, int(length($bits) / $width)), $width);
		$h = mul($h, 0xf1357aea2e62a9c5);
	}
	return 1;
}

sub in_buckets
{
	my ($bits, $width, undef, $hash) = @_;
	my $half = int(length($bits) / (8 * $width));
	my $left = scale($hash, $half);
	my $fingerprint = 1 + scale(mul($hash, $half), (1 << $width) - 1);
	my $right = $half + ($left + scale(remix($fingerprint, 0), $half)) % $half;

	return scalar grep { field($bits, $_ * $width, $width) == $fingerprint }
	  map { 4 * $_ .. 4 * $_ + 3 } $left, $right;
}

sub in_segments
{
	my ($bits, $width, $variant, $hash) = @_;
	my $segment = 1 << $variant % 256;
	my $h = $variant < 256 ? $hash : remix($hash, $variant >> 8);
	my $first = scale($h, int((length($bits) - 32) / $width) - 2 * $segment);
	my $sum = remix($h, 0) & (1 << $width) - 1;

	$sum ^= field($bits, 32 + $_ * $width, $width)
	  for $first, ($first + $segment) ^ ($h >> 18) % $segment, ($first + 2 * $segment) ^ $h % $segment;
	return $sum == 0;
}

my %PROBES = (
	1 => \&in_blocks,
	2 => sub { in_cells(1, @_) },
	3 => sub { in_cells(4, @_) },
	4 => \&in_buckets,
	5 => \&in_segments);

sub read_value
{
	my ($bytes) = @_;
	my ($version, $kind, $count, $type_size, $key_size, $rest) = unpack 'x4 C C x22 v C C a*', $bytes;
	my ($key_type, $hash_key, $table) = map { substr $rest, 0, $_, '' } $type_size, $key_size, 8 * $count;
	my (undef, $hash_count) = $version == 2 ? unpack 'C V', substr $rest, 0, 5, '' : (0, 0);
	my @entries = unpack '(a8)*', $table;
	my @layers;

	pop @entries if $hash_count > 0;
	die 'wrong checksum' if sealed(substr $bytes, 0, -8) ne $bytes;
	for my $entry (@entries)
	{
		my ($bits, $hashes, $variant) = unpack 'V v v', $entry;

		push @layers, [ unpack("b$bits", substr $rest, 0, $bits + 7 >> 3, ''), $hashes, $variant ];
	}
	return {
		version => $version,
		kind => $kind,
		key_code => ord $key_type,
		hash_key => $hash_key,
		layers => \@layers,
		sparse => { map { $_ => 1 } unpack "Q<$hash_count", $rest }
	};
}

sub key_hash
{
	my ($filter, $encoding) = @_;

	return xxh64($encoding) if $filter->{hash_key} eq '';
	return unpack 'Q<', hmac_sha256($encoding, $filter->{hash_key});
}

sub passes
{
	my ($filter, $hash) = @_;

	return 1 if $filter->{sparse}{$hash};
	return scalar grep { $PROBES{ $filter->{kind} }->(@$_, $hash) } @{ $filter->{layers} };
}

# The new value. `$dense` is the old one with its sparse layer made dense.
sub patched
{
	my ($old, $dense, $patch) = @_;
	my ($form, $size, $from, $to, $steps) = unpack 'x5 C V a8 a8 a*', substr $patch, 0, -8;
	my $base = ($form == 2 ? $dense : $old) . "\0" x (2 * $size);
	my ($new, $position) = ('', 0);
	my $varint = sub {
		my ($number, @digits) = (0, unpack 'C*', $steps =~ s/^([\x80-\xff]*.)//s && $1);

		$number = $number * 128 + $_ % 128 for reverse @digits;
		return $number;
	};

	die 'wrong checksum' if sealed(substr $patch, 0, -8) ne $patch || $from ne substr $old, -8;
	return $steps . $to if $form == 0;
	while ($steps ne '')
	{
		my $step = $varint->();
		my ($copied, $action) = ($step >> 2, $step % 4);

		$new .= substr $base, $position, $copied;
		$position += $copied;

		my $number = $action == 0 ? 1 : $varint->();

		$new .= substr $steps, 0, $number, '' if $action != 3;
		$position = $action == 3 ? $number : $action == 2 ? $position : $position + $number;
	}
	return $new . substr($base, $position, $size - 8 - length $new) . $to;
}

1;
