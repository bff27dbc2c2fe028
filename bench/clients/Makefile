root := $(dir $(firstword $(MAKEFILE_LIST)))../../
include $(root)scripts/flags.mk

sources := $(wildcard $(root)src/core/*.c) $(root)clients/python/native/host.c \
	$(root)bench/clients/core_probe.c

core_probe.so: $(sources) $(wildcard $(root)src/core/*.h)
	$(CC) $(BF_FLAGS) -O2 -fPIC -shared -Wl,-Bsymbolic -o $@ $(sources) -lm
