-- Tables after the Star Schema Benchmark (O'Neil, O'Neil and Chen) at scale 1: the same sizes,
-- columns and selectivities, but not its generator's values.

CREATE UNLOGGED TABLE dates AS
SELECT to_char(day, 'YYYYMMDD')::integer AS d_datekey, to_char(day, 'FMMonth DD, YYYY') AS d_date,
	to_char(day, 'FMDay') AS d_dayofweek, to_char(day, 'FMMonth') AS d_month,
	extract(year FROM day)::integer AS d_year, to_char(day, 'YYYYMM')::integer AS d_yearmonthnum,
	to_char(day, 'MonYYYY') AS d_yearmonth, to_char(day, 'WW')::integer AS d_weeknuminyear
FROM generate_series(timestamp '1992-01-01', '1998-12-30', '1 day') AS day;

CREATE UNLOGGED TABLE customer AS
SELECT n AS c_custkey, 'Customer#' || lpad(n::text, 9, '0') AS c_name, filler(n, 10, 25) AS c_address,
	rpad(nation, 9) || pick(n, 2, 0, 9) AS c_city, nation AS c_nation, region AS c_region,
	lpad(n::text, 15, '2') AS c_phone,
	one_of(n, 3, '{AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY}') AS c_mktsegment
FROM generate_series(1, 30000) AS n JOIN places ON nation_key = pick(n, 1, 0, 24) ORDER BY n;

CREATE UNLOGGED TABLE supplier AS
SELECT n AS s_suppkey, 'Supplier#' || lpad(n::text, 9, '0') AS s_name, filler(n, 10, 25) AS s_address,
	rpad(nation, 9) || pick(n, 5, 0, 9) AS s_city, nation AS s_nation, region AS s_region,
	lpad(n::text, 15, '2') AS s_phone
FROM generate_series(1, 2000) AS n JOIN places ON nation_key = pick(n, 4, 0, 24) ORDER BY n;

CREATE UNLOGGED TABLE part AS
SELECT n AS p_partkey, filler(n, 10, 22) AS p_name, 'MFGR#' || pick(n, 6, 1, 5) AS p_mfgr,
	'MFGR#' || pick(n, 6, 1, 5) || pick(n, 7, 1, 5) AS p_category,
	'MFGR#' || pick(n, 6, 1, 5) || pick(n, 7, 1, 5) || pick(n, 8, 1, 40) AS p_brand1,
	filler(n, 3, 11) AS p_color, filler(n, 18, 25) AS p_type, pick(n, 9, 1, 50) AS p_size,
	filler(n, 6, 10) AS p_container
FROM generate_series(1, 200000) AS n;

CREATE UNLOGGED TABLE lineorder AS
SELECT o AS lo_orderkey, line AS lo_linenumber, pick(o, 11, 1, 30000) AS lo_custkey,
	pick(n, 12, 1, 200000) AS lo_partkey, pick(n, 13, 1, 2000) AS lo_suppkey,
	days[pick(o, 14, 1, 2406)] AS lo_orderdate,
	one_of(o, 15, '{1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW}') AS lo_orderpriority,
	'0'::text AS lo_shippriority, pick(n, 16, 1, 50) AS lo_quantity,
	pick(n, 16, 1, 50) * pick(n, 17, 90000, 200000) AS lo_extendedprice,
	pick(o, 18, 100000, 40000000) AS lo_ordtotalprice, pick(n, 19, 0, 10) AS lo_discount,
	pick(n, 20, 90000, 9000000) AS lo_revenue, pick(n, 21, 54000, 120000) AS lo_supplycost,
	pick(n, 22, 0, 8) AS lo_tax, days[pick(o, 14, 1, 2406) + pick(n, 23, 30, 90)] AS lo_commitdate,
	one_of(n, 24, '{AIR,FOB,MAIL,RAIL,REG AIR,SHIP,TRUCK}') AS lo_shipmode
FROM (
	SELECT o, line, 8 * o + line AS n, ARRAY(SELECT d_datekey FROM dates ORDER BY 1) AS days
	FROM (SELECT o, generate_series(1, pick(o, 10, 1, 7)) AS line FROM generate_series(1, 1500000) AS o) AS lines
) AS numbered;

ALTER TABLE dates ADD PRIMARY KEY (d_datekey);
ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE lineorder ADD PRIMARY KEY (lo_orderkey, lo_linenumber);
