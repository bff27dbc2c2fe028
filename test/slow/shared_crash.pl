# test/t/shared_crash.pl, with 20 kills.
use strict;
use warnings;

use FindBin;

$ENV{KILLS} = 20;
exec $^X, (map { "-I$_" } @INC), "$FindBin::RealBin/../t/shared_crash.pl" or die $!;
