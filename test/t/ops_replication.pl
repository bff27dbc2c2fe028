# Logical replication of filters, in text and in binary, with and without a key to find rows by.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/lib";
use Test::More;
use Operations qw(@KINDS start_node);

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber', allows_streaming => 'logical');
my %binary = (as_text => 'false', as_binary => 'true');
my $tables = q{
	CREATE TABLE keyed (name text PRIMARY KEY, note text, f bf.bloomfilter);
	CREATE TABLE keyless (LIKE keyed);
	ALTER TABLE keyless REPLICA IDENTITY FULL;
};
my $extension = 'CREATE SCHEMA bf; CREATE EXTENSION bloomfilter SCHEMA bf;';
my $contents = q{
	SELECT name, note, md5(f::text) FROM (TABLE keyed UNION ALL TABLE keyless) AS t ORDER BY 1, 2, 3};

# Runs a statement for both tables, which it names as %s.
sub publish
{
	my ($statement) = @_;

	$publisher->safe_psql('shop', 'SET search_path = public, bf;' . $statement =~ s/%s/$_/gr)
	  for qw(keyed keyless);
	return;
}

sub check_subscribers
{
	my ($step, $rows) = @_;
	my $published = $publisher->safe_psql('shop', $contents);

	is(scalar(split /\n/, $published), 2 * $rows, "$step: rows on the publisher");
	for my $name (sort keys %binary)
	{
		$publisher->wait_for_catchup($name);
		is($subscriber->safe_psql($name, $contents), $published, "$step: $name");
	}
	return;
}

# The larger filters are stored out of line.
sub insert_filters
{
	my ($prefix) = @_;

	return publish(qq{
		INSERT INTO %s (name, f)
		SELECT concat_ws(' ', '$prefix', kind, n), bf_agg(k, bf_create(kind => kind))
		FROM unnest('{@{[ join ',', @KINDS ]}}'::text[]) AS kind, unnest('{9, 9999}'::int[]) AS n,
			generate_series(1, n) AS k
		GROUP BY kind, n});
}

$publisher->safe_psql('shop', "$extension $tables CREATE PUBLICATION everything FOR ALL TABLES");
insert_filters('old');
for my $name (sort keys %binary)
{
	$subscriber->safe_psql('postgres', "CREATE DATABASE $name");
	$subscriber->safe_psql(
		$name, qq{
		$extension $tables
		CREATE SUBSCRIPTION $name CONNECTION '@{[ $publisher->connstr ]} dbname=shop'
			PUBLICATION everything WITH (binary = $binary{$name})});
	$subscriber->poll_query_until($name, q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel})
	  or die "$name did not finish its first copy";
}
check_subscribers('first copy', 10);

insert_filters('new');
publish(q{INSERT INTO %s (name, f) VALUES ('null', NULL), ('blank', bf_create())});
check_subscribers('insert', 22);

publish(q{UPDATE %s SET note = 'the filter is unchanged'});
check_subscribers('update beside the filter', 22);

publish(q{UPDATE %s SET f = bf_add(f, -1) WHERE name !~ 'fuse'});
check_subscribers('update of the filter', 22);

publish(q{DELETE FROM %s WHERE name ~ 'old|null'});
check_subscribers('delete', 11);

# Only the type's equality tells these rows apart.
$publisher->safe_psql(
	'shop', q{
	SET search_path = public, bf;
	TRUNCATE keyed, keyless;
	INSERT INTO keyless (name, f)
	SELECT 'same', bf_add(bf_create(5000), k) FROM generate_series(1, 4) AS k;
	DELETE FROM keyless WHERE f @> 3;
	UPDATE keyless SET note = 'second' WHERE f @> 2;
	INSERT INTO keyed (name) VALUES ('last')});
check_subscribers('rows that differ only in their filters', 2);

done_testing();
