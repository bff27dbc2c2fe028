-- 2
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM part JOIN partsupp ON ps_partkey = p_partkey JOIN supplier ON s_suppkey = ps_suppkey
	JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE p_size = 15 AND p_type LIKE '%BRASS' AND r_name = 'EUROPE' AND ps_supplycost = (
	SELECT min(ps_supplycost)
	FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey
		JOIN region ON r_regionkey = n_regionkey
	WHERE ps_partkey = p_partkey AND r_name = 'EUROPE')
ORDER BY 1 DESC, 3, 2, 4 LIMIT 100;

-- 3
SELECT l_orderkey, o_orderdate, o_shippriority, sum(l_extendedprice * (1 - l_discount))
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE c_mktsegment = 'BUILDING' AND o_orderdate < '1995-03-15' AND l_shipdate > '1995-03-15'
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 2 LIMIT 10;

-- 4
SELECT o_orderpriority, count(*) FROM orders
WHERE o_orderdate >= '1993-07-01' AND o_orderdate < '1993-10-01'
	AND EXISTS (SELECT FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
GROUP BY 1 ORDER BY 1;

-- 5
SELECT n_name, sum(l_extendedprice * (1 - l_discount))
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
	JOIN supplier ON s_suppkey = l_suppkey AND s_nationkey = c_nationkey
	JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE r_name = 'ASIA' AND o_orderdate >= '1994-01-01' AND o_orderdate < '1995-01-01'
GROUP BY 1 ORDER BY 2 DESC;

-- 7
SELECT seller.n_name, buyer.n_name, extract(year FROM l_shipdate), sum(l_extendedprice * (1 - l_discount))
FROM supplier JOIN lineitem ON l_suppkey = s_suppkey JOIN orders ON o_orderkey = l_orderkey
	JOIN customer ON c_custkey = o_custkey JOIN nation AS seller ON seller.n_nationkey = s_nationkey
	JOIN nation AS buyer ON buyer.n_nationkey = c_nationkey
WHERE l_shipdate BETWEEN '1995-01-01' AND '1996-12-31'
	AND (seller.n_name = 'FRANCE' AND buyer.n_name = 'GERMANY'
		OR seller.n_name = 'GERMANY' AND buyer.n_name = 'FRANCE')
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- 8
SELECT extract(year FROM o_orderdate),
	sum(l_extendedprice * (1 - l_discount)) FILTER (WHERE seller.n_name = 'BRAZIL')
		/ sum(l_extendedprice * (1 - l_discount))
FROM part JOIN lineitem ON l_partkey = p_partkey JOIN supplier ON s_suppkey = l_suppkey
	JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
	JOIN nation AS buyer ON buyer.n_nationkey = c_nationkey JOIN region ON r_regionkey = buyer.n_regionkey
	JOIN nation AS seller ON seller.n_nationkey = s_nationkey
WHERE r_name = 'AMERICA' AND o_orderdate BETWEEN '1995-01-01' AND '1996-12-31'
	AND p_type = 'ECONOMY ANODIZED STEEL'
GROUP BY 1 ORDER BY 1;

-- 9
SELECT n_name, extract(year FROM o_orderdate),
	sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity)
FROM part JOIN lineitem ON l_partkey = p_partkey JOIN supplier ON s_suppkey = l_suppkey
	JOIN partsupp ON ps_suppkey = l_suppkey AND ps_partkey = l_partkey
	JOIN orders ON o_orderkey = l_orderkey JOIN nation ON n_nationkey = s_nationkey
WHERE p_name LIKE '%green%'
GROUP BY 1, 2 ORDER BY 1, 2 DESC;

-- 10
SELECT c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment,
	sum(l_extendedprice * (1 - l_discount))
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
	JOIN nation ON n_nationkey = c_nationkey
WHERE o_orderdate >= '1993-10-01' AND o_orderdate < '1994-01-01' AND l_returnflag = 'R'
GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 8 DESC LIMIT 20;

-- 11
SELECT ps_partkey, sum(ps_supplycost * ps_availqty)
FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'GERMANY'
GROUP BY 1
HAVING sum(ps_supplycost * ps_availqty) > (
	SELECT sum(ps_supplycost * ps_availqty) * 0.0001
	FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey JOIN nation ON n_nationkey = s_nationkey
	WHERE n_name = 'GERMANY')
ORDER BY 2 DESC, 1;

-- 12
SELECT l_shipmode, count(*) FILTER (WHERE o_orderpriority IN ('1-URGENT', '2-HIGH')),
	count(*) FILTER (WHERE o_orderpriority NOT IN ('1-URGENT', '2-HIGH'))
FROM orders JOIN lineitem ON l_orderkey = o_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
	AND l_receiptdate >= '1994-01-01' AND l_receiptdate < '1995-01-01'
GROUP BY 1 ORDER BY 1;

-- 13
SELECT placed, count(*)
FROM (
	SELECT count(o_orderkey) AS placed
	FROM customer LEFT JOIN orders ON o_custkey = c_custkey AND o_comment NOT LIKE '%special%requests%'
	GROUP BY c_custkey
) AS customers
GROUP BY 1 ORDER BY 2 DESC, 1 DESC;

-- 14
SELECT 100 * sum(l_extendedprice * (1 - l_discount)) FILTER (WHERE p_type LIKE 'PROMO%')
	/ sum(l_extendedprice * (1 - l_discount))
FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE l_shipdate >= '1995-09-01' AND l_shipdate < '1995-10-01';

-- 15
WITH revenue AS (
	SELECT l_suppkey, sum(l_extendedprice * (1 - l_discount)) AS total
	FROM lineitem WHERE l_shipdate >= '1996-01-01' AND l_shipdate < '1996-04-01' GROUP BY 1
)
SELECT s_suppkey, s_name, s_address, s_phone, total
FROM supplier JOIN revenue ON l_suppkey = s_suppkey
WHERE total = (SELECT max(total) FROM revenue) ORDER BY 1;

-- 16
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey)
FROM partsupp JOIN part ON p_partkey = ps_partkey
WHERE p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
	AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
	AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3;

-- 17, with its subquery as a join: correlated, it runs for hours without an index on l_partkey
SELECT sum(l_extendedprice) / 7
FROM lineitem JOIN part ON p_partkey = l_partkey
	JOIN (SELECT l_partkey AS part, 0.2 * avg(l_quantity) AS small FROM lineitem GROUP BY 1) AS usual
		ON usual.part = p_partkey
WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX' AND l_quantity < small;

-- 18
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300)
GROUP BY 1, 2, 3, 4, 5 ORDER BY 5 DESC, 4 LIMIT 100;

-- 19
SELECT sum(l_extendedprice * (1 - l_discount))
FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON' AND (
	p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
		AND l_quantity BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5
	OR p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
		AND l_quantity BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10
	OR p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
		AND l_quantity BETWEEN 20 AND 30 AND p_size BETWEEN 1 AND 15);

-- 20, with its subquery as a join, like 17
SELECT s_name, s_address
FROM supplier JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'CANADA' AND s_suppkey IN (
	SELECT ps_suppkey
	FROM partsupp JOIN (
		SELECT l_partkey, l_suppkey, 0.5 * sum(l_quantity) AS half
		FROM lineitem WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01' GROUP BY 1, 2
	) AS sold ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey
	WHERE ps_availqty > half AND ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest%'))
ORDER BY 1;

-- 21
SELECT s_name, count(*)
FROM supplier JOIN lineitem AS late ON late.l_suppkey = s_suppkey
	JOIN orders ON o_orderkey = late.l_orderkey JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'SAUDI ARABIA' AND o_orderstatus = 'F' AND late.l_receiptdate > late.l_commitdate
	AND EXISTS (SELECT FROM lineitem WHERE l_orderkey = late.l_orderkey AND l_suppkey <> late.l_suppkey)
	AND NOT EXISTS (SELECT FROM lineitem WHERE l_orderkey = late.l_orderkey AND l_suppkey <> late.l_suppkey
		AND l_receiptdate > l_commitdate)
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100;

-- 22
SELECT left(c_phone, 2), count(*), sum(c_acctbal) FROM customer
WHERE left(c_phone, 2) IN ('13', '31', '23', '29', '30', '18', '17')
	AND c_acctbal > (SELECT avg(c_acctbal) FROM customer
		WHERE c_acctbal > 0 AND left(c_phone, 2) IN ('13', '31', '23', '29', '30', '18', '17'))
	AND NOT EXISTS (SELECT FROM orders WHERE o_custkey = c_custkey)
GROUP BY 1 ORDER BY 1;
