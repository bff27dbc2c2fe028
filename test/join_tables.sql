\set ECHO none
-- A small star: a, b and c run through 0 to 999, 99 and 9 independently of each other.
CREATE TABLE fact AS
SELECT id, id % 1000 AS a, id / 3 % 100 AS b, id / 1000 % 10 AS c FROM generate_series(0, 29999) AS id;
CREATE TABLE dim AS SELECT k, k % 10 AS tenth FROM generate_series(0, 999) AS k;
ANALYZE fact, dim;
SET enable_nestloop = off;
SET enable_mergejoin = off;
\set ECHO all
