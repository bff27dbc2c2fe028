# test/t/ops_memory.pl, at ten million calls.
use strict;
use warnings;

use FindBin;

$ENV{CALLS} = 10_000_000;
exec $^X, (map { "-I$_" } @INC), "$FindBin::RealBin/../t/ops_memory.pl" or die $!;
