root := $(dir $(firstword $(MAKEFILE_LIST)))../../
PG_CONFIG ?= pg_config

clients: $(root)bench/shared/clients.c
	$(CC) -std=gnu11 -O2 -I$(shell $(PG_CONFIG) --includedir) -o $@ $< \
		-L$(shell $(PG_CONFIG) --libdir) -Wl,-rpath,$(shell $(PG_CONFIG) --libdir) -lpq
