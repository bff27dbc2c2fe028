-- From PostgreSQL 16, bad input can be reported without an error.
\i test/setup.sql

SELECT current_setting('server_version_num')::int < 160000 AS too_old \gset
\if :too_old
\quit
\endif

SELECT name, pg_input_is_valid(input, 'bloomfilter') AS valid, sql_error_code, detail
FROM CAST(filter_of(1, 3) AS text) AS good, LATERAL (VALUES
	('good', good), ('empty', ''), ('odd digits', good || '0'), ('not hex', '\xzz'),
	('foreign', '\x00' || substr(good, 5)), ('checksum', left(good, -16) || repeat('0', 16))
) AS v (name, input), pg_input_error_info(input, 'bloomfilter');
SELECT pg_input_is_valid('{00}', 'bloomfilter[]') AS in_an_array;
