# The clients' tests need Python, Node, a browser, Go and Java, so `make test` leaves them out.

.PHONY: test-clients

test-clients:
	@$(root)scripts/test python js c
