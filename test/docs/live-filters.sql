CREATE TABLE orders AS SELECT 'A-1042' AS ref, 7 AS tenant_id, 1042 AS order_id;
CREATE TABLE users AS SELECT 'a@example.com' AS email;
CREATE TABLE incoming AS SELECT 'A-1043' AS ref;
