CREATE TABLE customers AS SELECT 'a@example.com' AS email;
CREATE TABLE orders AS SELECT 1 AS id, 2 AS tenant_id, 3 AS order_id;
CREATE TABLE events AS SELECT 1 AS user_id, date '2027-01-01' AS day;
CREATE TABLE filters AS SELECT 'trial' AS name, bf_agg(1) AS f;
INSERT INTO filters VALUES ('revoked', bf_add(bf_create(kind => 'cuckoo'), 'token-1'));
