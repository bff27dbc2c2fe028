-- Tables after TPC-H at scale 1: the same sizes, columns and main selectivities, but not its
-- generator's values. Results on them are not TPC-H results.

CREATE UNLOGGED TABLE region AS
SELECT DISTINCT region_key AS r_regionkey, region::char(25) AS r_name FROM places;

CREATE UNLOGGED TABLE nation AS
SELECT nation_key AS n_nationkey, nation::char(25) AS n_name, region_key AS n_regionkey FROM places;

CREATE UNLOGGED TABLE supplier AS
SELECT n AS s_suppkey, ('Supplier#' || lpad(n::text, 9, '0'))::char(25) AS s_name,
	filler(n, 10, 40) AS s_address, pick(n, 1, 0, 24) AS s_nationkey,
	lpad(n::text, 15, '2')::char(15) AS s_phone,
	(pick(n, 2, -99999, 999999) * 0.01)::numeric(15, 2) AS s_acctbal,
	filler(n, 25, 100) || CASE n % 2000 WHEN 0 THEN 'Customer Complaints' ELSE '' END AS s_comment
FROM generate_series(1, 10000) AS n;

CREATE UNLOGGED TABLE customer AS
SELECT n AS c_custkey, 'Customer#' || lpad(n::text, 9, '0') AS c_name, filler(n, 10, 40) AS c_address,
	pick(n, 3, 0, 24) AS c_nationkey,
	(pick(n, 3, 10, 34) || '-' || lpad(n::text, 12, '2'))::char(15) AS c_phone,
	(pick(n, 4, -99999, 999999) * 0.01)::numeric(15, 2) AS c_acctbal,
	one_of(n, 5, '{AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY}')::char(10) AS c_mktsegment,
	filler(n, 29, 116) AS c_comment
FROM generate_series(1, 150000) AS n;

CREATE UNLOGGED TABLE part AS
SELECT n AS p_partkey,
	CASE pick(n, 6, 1, 92) WHEN 1 THEN 'forest ' ELSE 'almond ' END || filler(n, 15, 25)
		|| CASE pick(n, 7, 1, 18) WHEN 1 THEN ' green' ELSE ' ivory' END AS p_name,
	('Manufacturer#' || pick(n, 8, 1, 5))::char(25) AS p_mfgr,
	('Brand#' || pick(n, 8, 1, 5) || pick(n, 9, 1, 5))::char(10) AS p_brand,
	one_of(n, 10, '{STANDARD,SMALL,MEDIUM,LARGE,ECONOMY,PROMO}') || ' '
		|| one_of(n, 11, '{ANODIZED,BURNISHED,PLATED,POLISHED,BRUSHED}') || ' '
		|| one_of(n, 12, '{TIN,NICKEL,BRASS,STEEL,COPPER}') AS p_type,
	pick(n, 13, 1, 50) AS p_size,
	(one_of(n, 14, '{SM,LG,MED,JUMBO,WRAP}') || ' '
		|| one_of(n, 15, '{CASE,BOX,BAG,JAR,PKG,PACK,CAN,DRUM}'))::char(10) AS p_container,
	(pick(n, 16, 90000, 200000) * 0.01)::numeric(15, 2) AS p_retailprice, filler(n, 5, 22) AS p_comment
FROM generate_series(1, 200000) AS n;

-- Each part has four suppliers.
CREATE FUNCTION supplier_of(part integer, choice integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN (part + choice * (2500 + (part - 1) / 10000)) % 10000 + 1;

CREATE UNLOGGED TABLE partsupp AS
SELECT n / 4 AS ps_partkey, supplier_of(n / 4, n % 4) AS ps_suppkey,
	pick(n, 17, 1, 9999) AS ps_availqty,
	(pick(n, 18, 100, 100000) * 0.01)::numeric(15, 2) AS ps_supplycost, filler(n, 49, 198) AS ps_comment
FROM generate_series(4, 800003) AS n;

-- A third of the customers have no order.
CREATE UNLOGGED TABLE orders AS
SELECT n AS o_orderkey, 3 * pick(n, 19, 0, 49999) + pick(n, 20, 1, 2) AS o_custkey,
	CASE WHEN pick(n, 21, 0, 2405) < 1170 THEN 'F' ELSE 'O' END::char(1) AS o_orderstatus,
	(pick(n, 22, 100000, 40000000) * 0.01)::numeric(15, 2) AS o_totalprice,
	date '1992-01-01' + pick(n, 21, 0, 2405) AS o_orderdate,
	one_of(n, 23, '{1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW}')::char(15) AS o_orderpriority,
	('Clerk#' || lpad((n % 1000)::text, 9, '0'))::char(15) AS o_clerk, 0 AS o_shippriority,
	filler(n, 19, 78) || CASE pick(n, 24, 1, 90) WHEN 1 THEN ' special requests' ELSE '' END AS o_comment
FROM generate_series(1, 1500000) AS n;

CREATE UNLOGGED TABLE lineitem AS
SELECT o AS l_orderkey, pick(n, 26, 1, 200000) AS l_partkey,
	supplier_of(pick(n, 26, 1, 200000), pick(n, 27, 0, 3)) AS l_suppkey, line AS l_linenumber,
	pick(n, 28, 1, 50)::numeric(15, 2) AS l_quantity,
	(pick(n, 28, 1, 50) * pick(n, 29, 90000, 200000) * 0.01)::numeric(15, 2) AS l_extendedprice,
	(pick(n, 30, 0, 10) * 0.01)::numeric(15, 2) AS l_discount,
	(pick(n, 31, 0, 8) * 0.01)::numeric(15, 2) AS l_tax,
	CASE WHEN shipped > '1995-06-02' THEN 'N' ELSE one_of(n, 32, '{R,A}') END::char(1) AS l_returnflag,
	CASE WHEN shipped > '1995-06-17' THEN 'O' ELSE 'F' END::char(1) AS l_linestatus,
	shipped AS l_shipdate, ordered + pick(n, 33, 30, 90) AS l_commitdate,
	shipped + pick(n, 34, 1, 30) AS l_receiptdate,
	one_of(n, 35, '{DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN}')::char(25) AS l_shipinstruct,
	one_of(n, 36, '{AIR,FOB,MAIL,RAIL,REG AIR,SHIP,TRUCK}')::char(10) AS l_shipmode,
	filler(n, 10, 43) AS l_comment
FROM (
	SELECT o, line, ordered, 8 * o + line AS n, ordered + pick(8 * o + line, 37, 1, 121) AS shipped
	FROM (
		SELECT o_orderkey AS o, o_orderdate AS ordered, generate_series(1, pick(o_orderkey, 25, 1, 7)) AS line
		FROM orders
	) AS lines
) AS dated;

ALTER TABLE region ADD PRIMARY KEY (r_regionkey);
ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey);
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey);
ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
