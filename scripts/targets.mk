# Targets that install missing packages, build under build/ and leave PostgreSQL's own
# installation alone. They honour PG_CONFIG. TESTS="a b" picks tests by name.

suite_targets := $(addprefix test-,$(call names,scripts/suites/*))

.PHONY: test $(suite_targets) demo psql bench lint format dist packages

test:
	@$(root)scripts/test core sql isolation tap modules

$(suite_targets): test-%:
	@$(root)scripts/test $*

demo:
	@$(root)demo/run

psql:
	@$(root)scripts/with-server psql

bench:
	@$(root)bench/run

# A makefile whose code needs further headers adds to LINT_FLAGS, and gives lint a prerequisite
# that installs them.
lint:
	@$(root)scripts/lint $(BF_FLAGS) $(LINT_FLAGS)

format:
	@$(root)scripts/format

packages:
	@$(root)scripts/packages

# The archive for PGXN, of the last commit.
dist_name := bloomfilter-$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' $(root)META.json)

dist:
	mkdir -p $(root)build
	git -C $(root) archive --prefix=$(dist_name)/ --output=build/$(dist_name).zip HEAD
