"""Keeps a guard fresh while orders arrive. The PG* variables lead to the database."""

import psycopg
from guard import Guard

SOME_ORDERS = "INSERT INTO orders (item) SELECT 'book' FROM generate_series(1, %s)"
LAST_SIZES = """
    SELECT length(patch), length(filter::bytea) FROM order_patches JOIN order_filter USING (version)
"""


def main() -> None:
    connection = psycopg.connect(autocommit=True)
    guard = Guard()
    connection.execute(SOME_ORDERS, [400_000])
    connection.execute("DELETE FROM orders WHERE id % 2 = 0")

    for _ in range(3):
        connection.execute("CALL publish_orders()")
        guard.refresh(connection)
        added = connection.execute(SOME_ORDERS + " RETURNING id", [100]).fetchall()
        denied = sum(not guard.may_exist(order_id) for order_id in range(2, 2001, 2))
        passed = sum(guard.may_exist(order_id) for (order_id,) in added)
        print(f"Turned away {denied} of 1000 deleted orders; let {passed} of 100 new ones pass.")

    with guard.writing(2):
        connection.execute("INSERT INTO orders VALUES (2, 'restored')")
    print(f"A restored order passes at once: {guard.may_exist(2)}")
    for patch_size, size in connection.execute(LAST_SIZES):
        print(f"The last refresh fetched {patch_size} bytes of a filter of {size}.")


if __name__ == "__main__":
    main()
