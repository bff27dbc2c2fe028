# `make`, `make install` and `make installcheck` are PGXS's own. The targets that need no
# installation (test, demo, psql, lint, ...) are in scripts/targets.mk.

PG_CONFIG ?= pg_config

root := $(dir $(firstword $(MAKEFILE_LIST)))
files = $(sort $(patsubst $(root)%,%,$(wildcard $(addprefix $(root),$(1)))))
names = $(basename $(notdir $(call files,$(1))))

include $(root)scripts/flags.mk

EXTENSION = bloomfilter
MODULE_big = bloomfilter
OBJS := $(patsubst %.c,%.o,$(call files,src/*.c src/*/*.c src/*/*/*.c))
DATA_built := $(patsubst %,sql/bloomfilter--%.sql,$(notdir $(call files,sql/extension/*)))
EXTRA_CLEAN = $(OBJS:.o=.d) build

# JIT cannot inline through the kernels' function pointers, so bitcode would only cost build time.
override with_llvm = no

# The core sees no server header, so it is told here whether the server has assertions.
cassert := $(findstring --enable-cassert,$(shell $(PG_CONFIG) --configure 2>/dev/null))
PG_CPPFLAGS = $(BF_FLAGS) $(if $(cassert),-DBF_CHECK_INVARIANTS)
PG_CFLAGS = -Wno-declaration-after-statement -MMD -MP
SHLIB_LINK = -lm

REGRESS := $(filter-out bloomfilter--%,$(call names,sql/*.sql))
REGRESS_OPTS = --load-extension=bloomfilter --encoding=UTF8 --no-locale
ISOLATION := $(call names,test/isolation/specs/*.spec)
ISOLATION_OPTS = --inputdir=$(root)test/isolation --load-extension=bloomfilter \
	--encoding=UTF8 --no-locale
PROVE_TESTS := $(call files,test/t/*.pl)
TAP_TESTS := $(if $(PROVE_TESTS),1)

PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifdef PGXS
include $(PGXS)
else
all install installcheck uninstall clean:
	$(error $(PG_CONFIG) names no PostgreSQL with server headers. Install them, or set PG_CONFIG)
endif

# Calls within the library are direct. From 16 on, PGXS sees to that itself.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic-functions
endif

# Search the checkout for sources only: objects left there may be for another PostgreSQL.
VPATH =
vpath %.c $(root)
vpath %.control $(root)

$(OBJS): $(root)Makefile $(root)scripts/flags.mk | $(addsuffix .,$(sort $(dir $(OBJS))))
-include $(OBJS:.o=.d)

$(addsuffix .,$(sort $(dir $(OBJS) $(DATA_built)))):
	mkdir -p $(@D)

# Each folder of sql/extension/ is one script: a version, or the update from one to the next. The
# folder is a prerequisite so that removing a part rebuilds the script.
.SECONDEXPANSION:
$(DATA_built): sql/bloomfilter--%.sql: $(root)sql/extension/% \
		$$(sort $$(wildcard $(root)sql/extension/$$*/*.sql)) | sql/.
	cat $(filter %.sql,$^) </dev/null >$@

include $(root)scripts/targets.mk $(wildcard $(root)bench/*.mk $(root)clients/*.mk)
