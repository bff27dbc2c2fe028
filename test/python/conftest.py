import psycopg
import pytest
from pg_bloomfilter.psycopg import register


@pytest.fixture(scope="session")
def connection():
    with psycopg.connect(autocommit=True) as connection:
        register(connection)
        yield connection


@pytest.fixture(scope="session")
def value_of(connection):
    return lambda query, *parameters: connection.execute(query, parameters or None).fetchone()[0]
