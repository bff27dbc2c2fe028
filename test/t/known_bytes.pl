# The bits of a filter, and shard numbers, against an implementation that shares no code.
use strict;
use warnings;

use Digest::MD5 qw(md5);
use Digest::SHA qw(hmac_sha256);
use FindBin;
use lib "$FindBin::RealBin/lib";
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Reference qw(xxh64 split_blocks);

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION bloomfilter');

is(sprintf('%x', xxh64('')), 'ef46db3751d8e999', 'the reference gives the published hash of nothing');

# The five blocks before the checksum, in hex.
sub blocks_of
{
	my ($key, $more_settings) = @_;

	return $node->safe_psql(
		'postgres', qq{
		SELECT right(left(bf_dense(bf_agg($key, bf_create(bits => 1280 $more_settings)))::text, -16), 320)
		FROM generate_series(-10, 10) AS i});
}

my %encodings = (
	'i::smallint' => sub { pack 'q<', shift },
	'i' => sub { pack 'q<', shift },
	'i * 5000000000' => sub { pack 'q<', shift() * 5000000000 },
	'i * 1.00' => sub { pack 'q<', shift },
	'i / 4.0::float8' => sub { pack 'd<', shift() / 4 },
	q{repeat(U&'\00E9', 3 * abs(i))} => sub { "\xC3\xA9" x (3 * abs shift) },
	'int4send(i)' => sub { pack 'l>', shift },
	'md5(i::text)::uuid' => sub { md5(shift) });

for my $key (sort keys %encodings)
{
	my @encoded = map { $encodings{$key}->($_) } -10 .. 10;
	my @plain = map { xxh64($_) } @encoded;
	my @keyed = map { unpack 'Q<', hmac_sha256($_, 'secret') } @encoded;

	is(blocks_of($key, ''), unpack('H*', split_blocks(5, @plain)), "$key: bits");
	is( blocks_of($key, q{, hash_key => 'secret'}),
		unpack('H*', split_blocks(5, @keyed)),
		"$key: bits with a hash key");
	is( $node->safe_psql('postgres', "SELECT bf_shard($key, 1000) FROM generate_series(-10, 10) AS i"),
		join("\n", map { xxh64(pack 'Q<', $_) % 1000 } @plain),
		"$key: shards");
}

done_testing();
