"""The adapters for asyncpg, psycopg2 and SQLAlchemy. filter_test.py has that for psycopg 3."""

import asyncio
from datetime import date
from decimal import Decimal
from uuid import UUID

import asyncpg
import numpy as np
import psycopg2
import pytest
import sqlalchemy as sa
from pg_bloomfilter import BloomFilter
from pg_bloomfilter.asyncpg import register as register_asyncpg
from pg_bloomfilter.psycopg2 import register as register_psycopg2
from pg_bloomfilter.sqlalchemy import BLOOMFILTER, may_contain
from psycopg2.extras import RealDictConnection
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import create_async_engine

ODD = BloomFilter.build([1, 3, 5], capacity=100)
EVEN = BloomFilter.build([2, 4, 6], capacity=100)
BOTH = BloomFilter.build(range(1, 7), capacity=100)


@pytest.fixture(scope="module", autouse=True)
def other_database(connection):
    """Its type is in a schema that is not on the search path, and whose name needs quotes."""
    connection.execute("CREATE DATABASE other")
    with connection.connect(dbname="other") as other:
        other.execute('CREATE SCHEMA "My %s ext"; CREATE EXTENSION bloomfilter SCHEMA "My %s ext"')


def test_asyncpg():
    async def run():
        async with asyncpg.create_pool(min_size=1, max_size=1, init=register_asyncpg) as pool:
            row = await pool.fetchrow(
                "SELECT $1::bloomfilter || $2::bloomfilter, $3::bloomfilter[], NULL::bloomfilter",
                ODD,
                EVEN.to_bytes(),
                [ODD, None],
            )
            assert tuple(row) == (BOTH, [ODD, None], None)

            # The server takes a key that has no cast for text, and asyncpg then wants a str.
            assert await pool.fetchval("SELECT $1::bloomfilter @> $2::bigint", ODD, 3)
            assert await pool.fetchval("SELECT $1::bloomfilter @> $2", ODD, "3")
            with pytest.raises(asyncpg.DataError, match="expected str"):
                await pool.fetchval("SELECT $1::bloomfilter @> $2", ODD, 3)
            each = "SELECT bf_contains_each($1, $2::bigint[])"
            assert await pool.fetchval(each, ODD, [1, 2]) == [True, False]
            scan = "SELECT array_agg(i) FROM generate_series(1, 6) AS i WHERE i <@ $1::bloomfilter"
            assert await pool.fetchval(scan, EVEN) == [2, 4, 6]

            await pool.execute("CREATE TABLE copied (f bloomfilter)")
            await pool.copy_records_to_table("copied", records=[(ODD,)])
            assert await pool.fetchval("TABLE copied") == ODD

    asyncio.run(run())


def test_asyncpg_in_another_schema():
    async def run():
        other = await asyncpg.connect(database="other")
        with pytest.raises(ValueError, match="CREATE EXTENSION"):
            await register_asyncpg(other)
        await register_asyncpg(other, '"My %s ext".bloomfilter')
        assert await other.fetchval('SELECT $1::"My %s ext".bloomfilter', ODD) == ODD
        await other.close()

    asyncio.run(run())


def test_psycopg2():
    with psycopg2.connect() as connection, connection.cursor() as cursor:
        register_psycopg2(connection)
        assert connection.status == psycopg2.extensions.STATUS_READY
        cursor.execute(
            "SELECT %s || %s, %s, NULL::bloomfilter, 3 <@ %s, %s @> %s",
            [ODD, EVEN, [ODD, None], ODD, ODD, 2],
        )
        assert cursor.fetchone() == (BOTH, [ODD, None], None, True, False)

        # A transaction that was open stays so.
        cursor.execute("CREATE TEMP TABLE kept ()")
        register_psycopg2(connection)
        cursor.execute("TABLE kept")


def test_psycopg2_in_another_schema():
    with psycopg2.connect(dbname="other", connection_factory=RealDictConnection) as other:
        with pytest.raises(psycopg2.ProgrammingError, match="CREATE EXTENSION"):
            register_psycopg2(other)
        register_psycopg2(other, '"My %s ext".bloomfilter')
        cursor = other.cursor()
        cursor.execute("SELECT %s AS f", [ODD])
        assert cursor.fetchone()["f"] == ODD


class Base(orm.DeclarativeBase):
    pass


class Audience(Base):
    __tablename__ = "audiences"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    members: orm.Mapped[BloomFilter | None] = orm.mapped_column(BLOOMFILTER)


@pytest.fixture(params=["psycopg", "psycopg2", "asyncpg"])
def in_sqlalchemy(request):
    """Runs a function of a connection, in a transaction that is rolled back."""
    url = f"postgresql+{request.param}://"

    def run(work):
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            work(connection)

    async def run_async(work):
        async with create_async_engine(url, poolclass=sa.NullPool).connect() as connection:
            await connection.run_sync(work)

    return (lambda work: asyncio.run(run_async(work))) if request.param == "asyncpg" else run


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_orm_and_reflection(in_sqlalchemy):
    def work(connection):
        Base.metadata.create_all(connection)
        session = orm.Session(connection)
        session.add_all([Audience(members=ODD), Audience(members=EVEN), Audience(members=None)])
        for key, found in [(3, ODD), (4, EVEN)]:
            query = sa.select(Audience).where(Audience.members.contains(key))
            assert session.scalars(query).one().members == found
        assert session.scalar(sa.select(Audience.id).where(Audience.members == EVEN)) == 2
        assert session.scalar(sa.select(Audience.id).where(~Audience.members.contains(3))) == 2
        assert session.scalars(
            sa.select(Audience.id).where(may_contain(ODD, Audience.id))
        ).all() == [1, 3]
        assert session.scalar(sa.select(sa.func.bf_union_agg(Audience.members))) == BOTH

        table = sa.Table("audiences", sa.MetaData(), autoload_with=connection)
        assert isinstance(table.c.members.type, BLOOMFILTER)
        update = table.update().values(members=table.c.members.union(EVEN))
        assert connection.scalars(update.returning(table.c.members)).all() == [BOTH, EVEN, None]

    in_sqlalchemy(work)


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_keys_and_functions(in_sqlalchemy):
    def work(connection):
        numbers = [2**40, 0.1, np.int64(7), np.float64(0.5), Decimal("1.5"), True]
        for key in [*numbers, "é", b"\0", UUID(int=7), date(2024, 2, 29), (1, "a")]:
            assert connection.scalar(sa.select(may_contain(BloomFilter.build([key]), key)))
        assert connection.scalar(sa.select(sa.func.bf_union(ODD, EVEN))) == BOTH
        assert connection.scalar(sa.select(sa.func.bf_add(EVEN, 9).contains(9)))
        inline = sa.select(may_contain(ODD, 3)).compile(
            connection, compile_kwargs={"literal_binds": True}
        )
        assert connection.exec_driver_sql(str(inline)).scalar()

    in_sqlalchemy(work)


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_binds_each_argument_by_its_own_type(in_sqlalchemy):
    def work(connection):
        def value(expression, **parameters):
            return connection.scalar(sa.select(expression), parameters)

        odd, func = sa.func.bf_dense(ODD), sa.func
        assert value(odd.contains(sa.bindparam("key")), key="3") is True
        assert value(odd.op("@>", return_type=sa.Boolean)(3)) is True
        assert value(may_contain(sa.select(odd), 3)) is True
        assert value(may_contain(ODD.to_bytes(), 2)) is False
        assert value(func.bf_add_all(ODD, [None, 2, 4, 6])) == BOTH
        assert value(func.bf_contains_each(ODD, [1, 2**40])) == [True, False]
        assert value(func.bf_contains_each(ODD, [])) == []
        assert value(func.bf_contains_each(BloomFilter.build([0.1]), [0.1])) == [True]
        assert value(func.bf_overlap(ODD, BOTH)) == value(func.bf_cardinality(ODD)) == 3
        assert ODD.patch(value(func.bf_diff(ODD, BOTH))) == BOTH
        value(func.bf_shared_create("seen", BloomFilter.build([], 100)))
        assert value(func.bf_shared_add_each("seen", ["a", "a"])) == [True, False]
        with pytest.raises(TypeError, match="one type"):
            func.bf_contains_each(ODD, [1, Decimal("2.5")])
        with pytest.raises(TypeError, match="freeze"):
            may_contain(ODD.mutable(), 1)

    in_sqlalchemy(work)
