# The clients' tests need Python, Node and a browser, so `make test` leaves them out.

.PHONY: test-clients

test-clients:
	@$(root)scripts/test python js
