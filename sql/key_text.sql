-- A text key is read as the key type of the filter, as a literal would be.
\i test/setup.sql

CREATE TYPE pair AS (id integer, name text);
CREATE FUNCTION probe_with_text(type text, literal text) RETURNS text LANGUAGE sql AS $$
	SELECT outcome(format('bf_agg(%1$L::%2$s, NULL, 1e-9) @> %1$L::text', literal, type))
$$;
CREATE TABLE fixed (type text, literal text);
INSERT INTO fixed VALUES
	('int', '42'), ('int', ' +42 '), ('int', '-007'), ('bigint', '-9223372036854775808'),
	('numeric', '4.20e1'), ('numeric', '99999999999999999999'), ('numeric', 'nan'),
	('real', '0.1'), ('float8', '-0'), ('boolean', 'yes'), ('char(5)', 'a '),
	('uuid', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), ('cidr', '10.0.0.0/8'), ('inet', '::1'),
	('macaddr', '0800.2B01.0203'), ('macaddr8', '08002b0102030405'), ('jsonb', '{"b":1.0, "a":2}'),
	('date', '2020-01-02'), ('date', '20200102'), ('date', 'Jan 2, 2020'), ('date', '2 January 2020'),
	('date', '0044-03-15 BC'), ('date', '-infinity'), ('time', '1:02 pm'), ('timetz', '13:02+02'),
	('timestamp', '2020-01-02T03:04:05.678'), ('timestamp', 'Thu Jan 02 03:04:05 2020'),
	('timestamp', 'Jan 02 2020 0304'), ('timestamptz', '2020-01-02T03:04:05Z'),
	('timestamptz', '2020-01-02 03:04:05-08'), ('timestamptz', 'Thu, 02 Jan 2020 03:04:05 GMT'),
	('timestamptz', 'epoch'), ('interval', '1 day 2 hours'), ('interval', '-1 day +2 hours'),
	('interval', '-3 days'), ('interval', 'P1Y2M'), ('int[]', '{1, NULL, 03}'),
	('date[]', '[0:0]={2020-01-02}'), ('pair', '(1,"a b")'), ('pair', '(,)'), ('pair[]', '{"(1,a)"}');

-- Each is found, and gives the same filter under any settings.
CREATE VIEW readings AS
SELECT type, literal, bf_add(bf_create(key_type => type::regtype), literal) AS f,
	probe_with_text(type, literal) AS answer
FROM fixed;
SET DateStyle = 'ISO, MDY';
SET IntervalStyle = postgres;
SET TimeZone = 'UTC';
CREATE TABLE at_first AS TABLE readings;
SELECT count(*), array_agg(literal) FILTER (WHERE answer <> 'true') AS not_found FROM at_first;
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = sql_standard;
SET TimeZone = 'Asia/Tokyo';
TABLE readings EXCEPT TABLE at_first;
SET DateStyle = 'ISO, YMD';
TABLE readings EXCEPT TABLE at_first;
RESET DateStyle;
RESET IntervalStyle;
RESET TimeZone;

SELECT f @> '43'::text AS other_number, f @> '42.5'::text AS fraction, f @> '42'::varchar AS varchar,
	f @> '42'::name AS name, bf_contains(f, '42') AS literal, f @> '42' AS operand
FROM filter_of(42, 42, bf_create(fpr => 1e-9)) AS f;

-- Refused where a setting or the clock could change the reading.
SELECT type, literal, probe_with_text(type, literal) FROM (VALUES
	('date', '01/02/2020'), ('date', '01-02-03'), ('date', '01 02 2020'), ('date', 'Jan 02 03'),
	('date', 'Jan 02 03 1010'), ('date', '01 02 03 040506-08'), ('date', 'today'), ('time', 'now'),
	('timestamp', 'tomorrow 10:00'), ('timestamptz', '2020-01-02 03:04'),
	('timestamptz', '2020-01-02 03:04 IST'), ('timetz', '03:04'), ('interval', '-1 day 2 hours'),
	('interval', '-1 2:03:04'), ('date[]', '{01/02/2020}')
) AS v (type, literal);
CALL fails($$SELECT bf_agg(date '2020-01-02') @> '01/02/2020'$$);
CALL fails($$SELECT bf_agg(interval '1 day') @> '-1 2:03:04'$$);
SET array_nulls = off;
CALL fails($$SELECT bf_agg(ARRAY[1]) @> '{1}'$$);
CALL fails($$SELECT bf_agg(ARRAY[(1, 2)]) @> '{"(1,2)"}'$$);
RESET array_nulls;

-- From PostgreSQL 18, the session's zone can redefine a word. An added key is then found or refused,
-- both as it reads here and as it reads everywhere else.
CREATE FUNCTION in_zone(zone text, type text, literal text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	build text := format('SELECT bf_agg(%L::%s, NULL, 1e-9)', literal, type);
	elsewhere bloomfilter;
	here bloomfilter;
BEGIN
	PERFORM set_config('TimeZone', 'Asia/Tokyo', true);
	EXECUTE build INTO elsewhere;
	PERFORM set_config('TimeZone', zone, true);
	EXECUTE build INTO here;
	RETURN ARRAY[outcome(format('%L::bloomfilter @> %L', elsewhere, literal)),
		outcome(format('%L::bloomfilter @> %L', here, literal))];
END $$;
SELECT zone, literal, in_zone(zone, type, literal) <@ '{true,22P02}' AS never_denied FROM (VALUES
	('UTC+3', 'timestamptz', '2020-01-02 00:00 UTC'), ('GMT-05:30', 'timestamptz', '2020-01-02 00:00 gmt'),
	('<Z>3', 'timestamptz', '2020-01-02T00:00Z'), ('XYZ0UTC', 'timestamptz', '2020-07-02 00:00 UTC'),
	('UTC+3', 'timetz', '03:04 UTC'), ('UTC+3', 'timestamptz[]', '{2020-01-02 00:00 UTC}'),
	('<PM>3', 'time', '1:02 pm'), ('<BC>3', 'date', '0044-03-15 BC')
) AS v (zone, type, literal);

-- Zones that use these words in their usual sense refuse nothing.
SELECT bool_and(in_zone(zone, 'timestamptz', moment || word) = '{true,true}') AS found
FROM unnest('{UTC,GMT,Europe/London,Europe/Dublin,Africa/Monrovia,America/New_York}'::text[]) AS zone,
	unnest('{2020-01-02 00:00,2020-07-02 00:00}'::text[]) AS moment, unnest('{Z," UTC"," GMT"}'::text[]) AS word;
SELECT in_zone('UTC+3', 'timestamptz', '2020-01-02 00:00Z') AS other_word,
	in_zone('UTC+3', 'timestamp', '2020-01-02 00:00 UTC') AS zone_ignored;

-- Text could mean its own bytes, or those that it spells.
CALL fails($$SELECT bf_agg('\x01'::bytea) @> '\x01'$$);
CALL fails($$SELECT bf_agg((1, '\x01'::bytea)) @> (1, '\x01')$$);

-- What is no value of the type is an error, not "absent".
SELECT key, outcome(format('bf_agg(%s) @> %L', key, 'nonsense'))
FROM unnest(ARRAY['1', 'true', 'gen_random_uuid()', 'ARRAY[1]', '(1, 2)']) AS key;
