# Libraries that stand in for other extensions. `make test-modules` builds and installs them.

PG_CONFIG ?= pg_config

sources := $(dir $(firstword $(MAKEFILE_LIST)))

MODULES := $(basename $(notdir $(wildcard $(sources)*.c)))
PG_CFLAGS = -Wno-declaration-after-statement
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

vpath %.c $(sources)
