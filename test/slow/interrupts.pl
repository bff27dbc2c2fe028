# How long a call on the largest inputs goes without a check for interrupts, which is the most by
# which it can outlast statement_timeout.
#
# A backend answers pg_log_backend_memory_contexts at the same checks. So a second session asks
# again and again, and the log shows the longest silence.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";
use IPC::Run;
use List::Util qw(max);
use PostgreSQL::Test::Utils;
use Test::More;
use Operations qw(@KINDS start_node as_owner is_wanted);

# This limit catches a loop with no check for interrupts.
my $LONGEST_SILENCE = 5;
my $node = start_node('main');

# A custom plan would copy each input, and the server does that without a check.
$node->append_conf('postgresql.conf', "log_line_prefix = '%n '\nplan_cache_mode = force_generic_plan");
$node->restart;
as_owner($node, 'CREATE EXTENSION bloomfilter');

my $script = PostgreSQL::Test::Utils::tempdir . '/ask.sql';

append_to_file(
	$script, q{
	SELECT pg_log_backend_memory_contexts(pid) FROM pg_stat_activity WHERE usename = 'owner'
	\watch 0.05});

my $asker =
  IPC::Run::start([ 'psql', '-Xq', '-o', '/dev/null', '-f', $script, $node->connstr('shop') ]);

# The backend makes its inputs first, and logs the name of each call before it makes that.
# Results are dropped and no call is constant, since the server would copy them without a check.
sub check_calls
{
	my ($subject, $inputs, %calls) = @_;

	return unless is_wanted($subject);

	my $offset = -s $node->logfile;
	my $body = join '', map { "RAISE LOG 'call: $_'; PERFORM ($calls{$_}) IS NULL;" } sort keys %calls;
	my (%silence, $call, $last);

	as_owner($node, "DO \$\$ DECLARE $inputs; BEGIN $body RAISE LOG 'call: none'; END \$\$");
	for (split /\n/, slurp_file($node->logfile, $offset))
	{
		my ($time, $next) = /^([\d.]+) LOG:  (?:call: (.*)|logging memory contexts)/ or next;

		$silence{$call} = max($silence{$call} // 0, $time - $last) if defined $call;
		($call, $last) = ($next // $call, $time);
	}
	cmp_ok($silence{$_} // 'Inf', '<', $LONGEST_SILENCE, sprintf '%s, %s: %.2f s', $subject, $_, $silence{$_})
	  for sort keys %calls;
	return;
}

# Each makes a value of nearly 480 MiB.
my %largest = (
	blocked => 'bits => 4026531328',
	classic => 'bits => 4026531328',
	counting => 'bits => 4026531328',
	cuckoo => 'bits => 4026531208, hashes => 7, fpr => 0.1');

for my $kind (sort keys %largest)
{
	my $settings = "bf_create(kind => '$kind', $largest{$kind})";

	check_calls(
		"largest $kind",
		"blank bloomfilter := $settings; f bloomfilter := bf_dense(bf_add(blank, 1)); g bloomfilter := bf_add(f, 2)",
		'first key' => 'bf_dense(bf_add(blank, 1))',
		patch => 'bf_patch(f, bf_diff(f, g))',
		add => 'bf_add(f, 3)',
		unite => 'f || g',
		describe => 'bf_info(f)',
		$kind eq 'cuckoo' ? () : (intersect => 'bf_intersect(f, g)'),
		$kind =~ /^c[ou]/ ? (remove => 'bf_remove(f, 1)') : ());
}
check_calls(
	'largest bytes', "f bloomfilter := bf_dense(bf_add(bf_create($largest{blocked}), 1))",
	'output and input' => 'bf_in(bf_out(f))',
	cast => 'f::bytea::bloomfilter');

check_calls(
	"many keys, $_", 'keys integer[] := ARRAY(SELECT generate_series(1, 60000000))',
	build => "bf_add_all(bf_create(kind => '$_'), keys)") for @KINDS;

check_calls(
	'largest sparse', qq{
	keys integer[] := ARRAY(SELECT generate_series(1, 30000000));
	blank bloomfilter := bf_create(kind => 'counting', $largest{counting});
	f bloomfilter := bf_add_all(blank, keys)},
	build => 'bf_add_all(blank, keys)',
	probe => 'bf_contains_each(f, keys)',
	unite => 'f || f',
	overlap => 'bf_overlap(f, f)',
	remove => 'bf_remove_all(f, keys)',
	dense => 'bf_dense(f)');

check_calls(
	'large keys', q{
	bytes text := repeat(repeat('x', 1000), 1000000);
	object jsonb := (SELECT jsonb_object_agg(i, true) FROM generate_series(1, 8000000) AS i)},
	text => q{bf_shard(bytes, 2, 'text')},
	'text with a hash key' => q{bf_add(bf_create(hash_key => 'k'), bytes)},
	jsonb => 'bf_shard(object, 2)');

# Layers of one shape that are too tight to be ORed, and alike for a long way.
check_calls(
	'twin layers', q{
	f bloomfilter := (
		SELECT bf_union_agg(bf_dense(bf_add(
			bf_create(kind => 'classic', bits => 2e6, hashes => 1, fpr => 6e-7, on_full => 'error'), i)), 1)
		FROM generate_series(1, 700) AS i)},
	unite => 'bf_union(f, f, 1)');

check_calls(
	'cuckoo layers', q{
	f bloomfilter := (
		SELECT bf_union_agg(bf_add_all(bf_create(31000 + 8 * i, kind => 'cuckoo'), keys), 1)
		FROM generate_series(1, 1024) AS i, (SELECT ARRAY(SELECT generate_series(1, 30000))) AS s (keys))},
	describe => 'bf_info(f)');

$asker->kill_kill;
done_testing();
