MODULES = server_bloom
PG_CFLAGS = -Wno-declaration-after-statement
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
