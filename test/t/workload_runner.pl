# bench/workload.py, on queries whose results depend on the setting in ways that it must tell apart.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'psycopg is not installed'
  unless IPC::Run::run([ '/usr/bin/python3', '-c', 'import psycopg' ], '2>', \my $ignored);

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--locale=C' ]);
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION bloomfilter;
	CREATE TABLE t AS SELECT generate_series(1, 10) AS n;
	CREATE FUNCTION is_on() RETURNS integer LANGUAGE sql
		RETURN (current_setting('bloomfilter.join_filters') = 'on')::integer});

# Writes the queries to a folder and runs it. Returns the exit status and the output.
sub run_queries
{
	my ($queries, @options) = @_;
	my $folder = PostgreSQL::Test::Utils::tempdir;
	append_to_file("$folder/$_.sql", $queries->{$_}) for keys %$queries;
	IPC::Run::run(
		[ 'bench/workload.py', $node->connstr('postgres'), $folder, '--rounds=1', @options ],
		'>&', \my $output);
	return ($? >> 8, $output);
}

sub check_notes
{
	my ($expected_status, $cases, @options) = @_;
	my ($status, $output) = run_queries({ map { $_ => $cases->{$_}[0] } keys %$cases }, @options);

	is($status, $expected_status, 'exit status') or diag $output;
	for my $name (sort keys %$cases)
	{
		my ($note) = $output =~ /^\| $name \|.*\| (.*) \|$/m;
		like($note, $cases->{$name}[1], $name);
	}
	return $output;
}

my $shuffled = 'SELECT n FROM t ORDER BY n * (1 - 2 * is_on())';
my $output = check_notes(
	0,
	{
		saved_on_windows => [ "\xEF\xBB\xBF-- 100%\r\nSELECT n % 2, '\xC3\xA9' FROM t;\r\n", qr/^$/ ],
		unordered => [ 'SELECT abs(n - 11 * is_on()) FROM t', qr/^$/ ],
		reordered => [ $shuffled, qr/another order/ ],
		limited => [ "$shuffled LIMIT 3; -- the first", qr/ties under LIMIT.*agree without it/ ],
		rounded => [
			q{SELECT n, n + 1e-13::float8 * is_on(), 'NaN'::real, NULL::real FROM t}, qr/rounding/
		],
		volatile => [ 'SELECT random()', qr/with filters off too/ ],
		setting => [ q{SELECT 1 / (current_setting('work_mem') = '77MB')::integer}, qr/^$/ ],
		modifying => [ 'DELETE FROM t', qr/^$/ ],
		committing => [ 'DELETE FROM t; COMMIT', qr/left out: cannot insert multiple commands/ ],
		failing => [ 'SELECT 1 / 0', qr/left out: division by zero$/ ],
		slow => [ 'SELECT pg_sleep(60)', qr/left out: over 1 s/ ],
	},
	'--limit=1',
	'--set=work_mem = 77MB');
like($output, qr/^Timed 8 of 11 queries\.\non: geometric mean [\d.]+x, worst/m, 'the summary');
is($node->safe_psql('postgres', 'SELECT count(*) FROM t'), 10, 'all changes are rolled back');

$output = check_notes(
	1,
	{
		lost_row => [ 'SELECT n FROM t WHERE n > is_on()', qr/\*\*other rows/ ],
		duplicate => [ 'VALUES (0), (1), (is_on())', qr/\*\*other rows/ ],
		limited => [ 'SELECT n FROM t WHERE n > is_on() ORDER BY n LIMIT 3', qr/\*\*other rows/ ],
		float => [ 'SELECT 1 + 1e-6::float8 * is_on()', qr/\*\*other rows/ ],
		null => [ q{SELECT CASE WHEN is_on() = 0 THEN '' END}, qr/\*\*other rows/ ],
		updated => [ 'UPDATE t SET n = 0 WHERE n > is_on()', qr/UPDATE 10, then UPDATE 9/ ],
		new_error => [ 'SELECT 1 / (1 - is_on())', qr/\*\*error: division by zero/ ],
	});
like($output, qr/^The results differ: duplicate, float, /m, 'the differences are listed');

# Filters that make a query too slow must not get it left out.
$output = check_notes(
	0,
	{ slower => [ 'SELECT pg_sleep(60 * is_on())', qr/on: stopped after/ ] },
	'--limit=0.5');
like($output, qr/worst 0\.\d+x \(slower\)/, 'and it counts');

my @result = run_queries({ one => 'SELECT 1' }, '--set=work_mem=plenty');
is($result[0], 2, 'a bad setting stops the run');
like($result[1], qr/^error: invalid value for parameter "work_mem"/, 'with the reason');
like((run_queries({}))[1], qr/has no \.sql files/, 'an empty folder');

done_testing();
