root := $(dir $(firstword $(MAKEFILE_LIST)))../../
include $(root)scripts/flags.mk

sources := $(core_sources) $(root)clients/binding/libc_host.c \
	$(root)bench/clients/core_probe.c

core_probe.so: $(sources) $(core_headers)
	$(CC) $(BF_FLAGS) -O2 -fPIC -shared -Wl,-Bsymbolic -o $@ $(sources) -lm
