# test/t/ops_memory.pl, at ten million calls.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../t/lib";

$ENV{CALLS} = 10_000_000;
do "$FindBin::RealBin/../t/ops_memory.pl" or die $@ || $!;
