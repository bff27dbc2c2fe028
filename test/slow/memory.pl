# test/t/ops_memory.pl, at ten million calls.
use strict;
use warnings;

use FindBin;

$ENV{CALLS} = 10_000_000;
do "$FindBin::RealBin/../t/ops_memory.pl" or die $@ || $!;
