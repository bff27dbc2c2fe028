# The linter needs the rivals' headers too. The variable is expanded only by `make lint`.
LINT_FLAGS += -isystem $(shell $(root)bench/core/install-rivals)
