-- Keys for both clients' tests. Each table has distinct keys, numbered by n: awkward ones first,
-- and then well-spread ones, up to 100,000. The tests put those with an even n in their filters.
SET TimeZone = 'America/St_Johns';

CREATE TABLE key_sets (
	name text,
	key_type text, -- for a client to build with
	key text, -- the key, for the server
	fields text -- what a client fetches; several columns are a row
);

-- `spread` is an expression of i, which counts up, and of h, which is any bigint.
CREATE PROCEDURE make_keys(name text, type text, awkward text, spread text, total int = 100000)
LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format($sql$
		CREATE TABLE %1$I AS
		SELECT row_number() OVER (ORDER BY min(i))::int AS n, key
		FROM (
			SELECT i - 1000, key FROM unnest(%3$L::%2$s[]) WITH ORDINALITY AS a (key, i)
			UNION ALL
			SELECT i, (%4$s)::%2$s FROM generate_series(1, %5$s) AS i, hashint8extended(i, 1) AS h
		) AS s (i, key)
		GROUP BY key ORDER BY n LIMIT %6$s
		$sql$, name, type, awkward, spread, total + 1000, total);
	INSERT INTO key_sets VALUES (name, type, 'key', 'key');
END $$;

CALL make_keys('integers', 'integer', '{0, -1, 2147483647, -2147483648}', 'h >> 32');
CALL make_keys('bigints', 'bigint', '{9223372036854775807, -9223372036854775808}', 'h');
CALL make_keys('decimals', 'numeric',
	'{NaN, Infinity, -Infinity, 0.000, 42.00, -0.50, 1e-30, 1e30, 1e400, 9223372036854775807.0,
	  9223372036854775808, -9223372036854775808, -9223372036854775809, 18446744073709551616}',
	'(h >> i % 40) * 10::numeric ^ (i % 17 - 12)');
CALL make_keys('reals', 'real', '{NaN, Infinity, -Infinity, -0, 0.1, 7.038531e-26, 1e-45}',
	'h * 10::float8 ^ (i % 50 - 40)');
CALL make_keys('doubles', 'double precision', '{NaN, Infinity, -Infinity, -0, 1, 5e-324}',
	'h * 10::float8 ^ (i % 500 - 250)');
CALL make_keys('texts', 'text', '{"", " ", "a ", "é", "😀", "ключ", "߿", "ࠀ", "''; --", "{}"}',
	$$i || repeat((ARRAY['a', 'b c', 'é', '語', '😀'])[i % 5 + 1], i % 61 + (i % 997 / 996) * 5000)$$);
CALL make_keys('chars', 'char(12)', '{"", " a", "é"}', 'i');
CALL make_keys('byteas', 'bytea', '{"", "\\x00"}',
	$$int4send(i) || decode(repeat('00ff', i % 23 + (i % 997 / 996) * 5000), 'hex')$$);
CALL make_keys('uuids', 'uuid', '{00000000-0000-0000-0000-000000000000}', 'md5(i::text)');
CALL make_keys('booleans', 'boolean', '{false, true}', 'true', 2);

-- These stay within what Python's own types can hold.
CALL make_keys('dates', 'date', '{1000-01-01, 9999-12-31}', $$date '1850-01-01' + i$$);
CALL make_keys('timestamps', 'timestamp', '{1969-12-31 23:59:59.999}',
	$$date '1850-01-01' + i + abs(h % 86400000000) * interval '1 us'$$);
CALL make_keys('instants', 'timestamptz', '{1969-12-31 23:59:59.999+00}',
	$$timestamptz '2000-01-01 00:00+00' + h % 5000000000000000 * interval '1 us'$$);

CALL make_keys('far_dates', 'date', '{infinity, -infinity, 4714-11-24 BC, 5874897-12-31}',
	$$date '0100-01-01 BC' + 7 * i$$);
CALL make_keys('far_timestamps', 'timestamp', '{infinity, -infinity, 294276-12-31 23:59:59.999999}',
	$$timestamp '2000-01-01' + h / 50 * interval '1 us'$$);
CALL make_keys('far_instants', 'timestamptz', '{infinity, -infinity}',
	$$timestamptz '2000-01-01 00:00+00' + h / 50 * interval '1 us'$$);
UPDATE key_sets SET fields = 'key::text' WHERE name LIKE 'far%';

CREATE TABLE tuples AS
SELECT n, n % 1000 AS tenant, CASE WHEN n % 7 > 0 THEN 'é' || n % 13 END AS label, key AS id,
	n % 3 = 0 AS flag
FROM uuids;
INSERT INTO key_sets VALUES
	('tuples', '(int, text, uuid, bool)', '(tenant, label, id, flag)', 'tenant, label, id, flag');
