# What the ops_*.pl tests share: a server, and a database that uses the extension in every way.
package Operations;

use strict;
use warnings;
use Exporter 'import';

use PostgreSQL::Test::Cluster;
use Test::More;

our @EXPORT_OK = qw(@KINDS start_node as_owner is_wanted fill_shop shop_contents check_shop);

our @KINDS = qw(blocked classic counting cuckoo fuse);

# A running server with an ordinary role, `owner`, and its empty database, `shop`.
sub start_node
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, install_path => delete $options{install_path});

	$node->init(extra => [ '--encoding=UTF8', '--locale=C' ], %options);
	$node->append_conf('postgresql.conf', 'log_statement = none');
	$node->start;
	$node->safe_psql('postgres', 'CREATE ROLE owner LOGIN; CREATE DATABASE shop OWNER owner');
	return $node;
}

sub as_owner
{
	my ($node, $sql, $database) = @_;

	return $node->safe_psql($database // 'shop', $sql, extra_params => [ '-U', 'owner' ]);
}

# CASES, a regular expression in the environment, picks among the cases of a long test.
sub is_wanted { return $_[0] =~ ($ENV{CASES} || '.') }

# The extension ends up in a schema that is on no search_path.
sub fill_shop
{
	my ($node) = @_;

	as_owner(
		$node, qq{
		CREATE SCHEMA first;
		CREATE EXTENSION bloomfilter SCHEMA first;
		SET search_path = public, first;

		CREATE TABLE filters (name text, f bloomfilter);
		INSERT INTO filters VALUES
			('null', NULL), ('blank', bf_create()), ('empty', bf_create(9, key_type => 'bigint'));
		INSERT INTO filters
		SELECT kind, bf_agg(k, bf_create(kind => kind))
		FROM unnest('{@{[ join ',', @KINDS ]}}'::text[]) AS kind, generate_series(1, 20000) AS k
		GROUP BY kind;
		INSERT INTO filters
		SELECT unnest(ARRAY['grown', 'keyed']),
			unnest(ARRAY[bf_agg(k, 10), bf_agg(k, bf_create(hash_key => 'k'))])
		FROM generate_series(1, 20000) AS k;
		CREATE INDEX by_bytes ON filters USING hash (f);
		CREATE INDEX by_size ON filters (bf_cardinality(f));

		CREATE DOMAIN tight AS bloomfilter CHECK (bf_fpr(VALUE) < 0.02);
		CREATE TABLE posts (
			id integer PRIMARY KEY,
			tags text[],
			tag_filter bloomfilter GENERATED ALWAYS AS (bf_add_all(bf_create(), tags)) STORED,
			readers tight DEFAULT bf_create(100, kind => 'counting'),
			history bloomfilter[] DEFAULT ARRAY[bf_create(5)],
			CHECK (tag_filter @> tags[1]));
		INSERT INTO posts (id, tags) SELECT i, ARRAY['all', 't' || i] FROM generate_series(1, 500) AS i;
		CREATE UNIQUE INDEX by_tags ON posts (tag_filter);
		CREATE INDEX seventh ON posts (id) WHERE tag_filter @> 't7';

		CREATE VIEW holding AS
		SELECT count(*) FROM filters, generate_series(1, 20000, 100) AS k WHERE k <@ f;
		CREATE VIEW aggregates AS
		SELECT bf_agg(id) AS plain, bf_agg(id, 1000) AS sized, bf_agg(id, '1000'::text) AS untyped,
			bf_agg((id, 'a'), bf_create(kind => 'fuse')) AS fused,
			bf_union_agg(tag_filter, 1) || bf_create() AS united
		FROM posts;
		CREATE MATERIALIZED VIEW kept AS TABLE aggregates;
		CREATE VIEW compared AS SELECT name FROM filters WHERE f = bf_create() OR f::bytea < '';
		CREATE FUNCTION is_post(id bigint) RETURNS boolean RETURN (SELECT plain FROM kept) @> id;

		CREATE TABLE shards (id integer) PARTITION BY LIST (bf_shard(id, 2));
		CREATE TABLE shard_0 PARTITION OF shards FOR VALUES IN (0);
		CREATE TABLE shard_1 PARTITION OF shards FOR VALUES IN (1);
		INSERT INTO shards SELECT id FROM posts;

		CREATE TABLE orders (id bigint, code text);
		CREATE INDEX order_ids ON orders USING bloomfilter (id) WITH (capacity = 100, fpr = 1e-6);
		INSERT INTO orders SELECT i, 'C' || i FROM generate_series(1, 5000) AS i;
		CREATE INDEX order_codes ON orders USING bloomfilter (lower(code));
		CREATE INDEX shard_ids ON shards USING bloomfilter (id);
		CREATE VIEW indexed AS
		SELECT count(*) FROM orders
		WHERE bf_index_contains('order_ids'::regclass, id)
			AND bf_index_contains('public.order_codes', lower(code))
			AND (id > 500 OR bf_index_contains('shard_ids'::regclass, id));
		ANALYZE filters, posts, orders;
	});

	# The members of a trusted extension belong to the bootstrap superuser.
	as_owner($node, 'CREATE SCHEMA bf');
	$node->safe_psql('shop', 'ALTER EXTENSION bloomfilter SET SCHEMA bf');
	return;
}

sub shop_contents
{
	my ($node, $database) = @_;

	return as_owner(
		$node,
		join('',
			map { "SELECT '$_', count(*), md5(string_agg(t::text, '' ORDER BY t::text)) FROM $_ AS t;" }
			  qw(filters posts aggregates kept compared shard_0 shard_1 orders)),
		$database);
}

# Checks a copy of the shop against the contents of the original, and changes no row.
sub check_shop
{
	my ($node, $database, $original, $label) = @_;
	my $run = sub { as_owner($node, "BEGIN; SET search_path = public, bf; $_[0]; ROLLBACK", $database) };

	is(shop_contents($node, $database), $original, "$label: same contents");
	is(as_owner($node, 'SELECT count, is_post(500) FROM holding', $database),
		7 * 200 . '|t', "$label: views and functions work outside the search path");
	is( $run->(q{
			INSERT INTO posts (id, tags) VALUES (0, '{new}')
			RETURNING tag_filter @> 'new', (bf_info(readers)).kind}),
		't|counting',
		"$label: generated columns and defaults work");
	is( $run->(q{
			SET enable_seqscan = off;
			SELECT id FROM posts WHERE tag_filter = bf_add_all(bf_create(), ARRAY['all', 't9']);
			SELECT count(*) FROM filters AS a WHERE EXISTS (SELECT FROM filters WHERE f = a.f OFFSET 0);
			SELECT count(*) FROM generate_series(1, 500) AS k
			WHERE EXISTS (SELECT FROM shards WHERE bf_shard(id, 2) = bf_shard(k, 2) AND id = k OFFSET 0)}),
		"9\n9\n500",
		"$label: indexes and partitions find their rows");
	is( $run->(q{
			INSERT INTO orders SELECT i, 'C' || i FROM generate_series(5001, 20000) AS i;
			SELECT count, bf_index_contains('order_ids', 0), (bf_index_info('order_ids')).target_fpr
			FROM indexed}),
		'20000|f|1e-06',
		"$label: bloomfilter indexes hold old and new keys");
	return;
}

1;
