# Builds the core's test programs in the current folder. Each test/core/NAME_test.c is linked with
# src/core/ and with the other files in test/core/, and sees no server header. A fuzzer,
# test/fuzz/NAME_fuzzer.c, gets the other files in test/fuzz/ as well.

root := $(dir $(firstword $(MAKEFILE_LIST)))../
include $(root)scripts/flags.mk

sources := $(patsubst $(root)%,%,$(core_sources) $(wildcard $(root)test/core/*.c))
objects := $(sources:.c=.o)
programs := $(notdir $(basename $(filter %_test.c,$(sources))))

fuzz_sources := $(patsubst $(root)%,%,$(wildcard $(root)test/fuzz/*.c))
fuzz_objects := $(fuzz_sources:.c=.o)
fuzzers := $(notdir $(basename $(filter %_fuzzer.c,$(fuzz_sources))))

CFLAGS = $(BF_FLAGS) -DBF_CHECK_INVARIANTS -O2 -g -fno-omit-frame-pointer -Wall -Wextra $(SANITIZE)

$(programs): %: test/core/%.o $(filter-out %_test.o,$(objects))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

$(fuzzers): %: test/fuzz/%.o $(filter-out %_test.o %_fuzzer.o,$(objects) $(fuzz_objects))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

$(objects) $(fuzz_objects): %.o: $(root)%.c $(root)scripts/core.mk $(root)scripts/flags.mk
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d) $(fuzz_objects:.o=.d)
