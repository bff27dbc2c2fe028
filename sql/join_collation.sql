-- Join keys under a nondeterministic collation, where unlike bytes are equal.
\i test/join_setup.sql

SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu') AS no_icu \gset
\if :no_icu
\quit
\endif

SET client_min_messages = warning;
CREATE COLLATION ignoring_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
RESET client_min_messages;
CREATE TABLE roles AS SELECT id, 'role' || id AS as_text, ('role' || id)::name AS as_name FROM generate_series(1, 100) AS id;
CREATE TABLE logins AS SELECT ('ROLE' || id % 2000) COLLATE ignoring_case AS who FROM generate_series(1, 20000) AS id;
ANALYZE roles, logins;
SET bloomfilter.join_filters = force;
CALL use_only('mergejoin', 'seqscan');

-- Ten roles have ten logins each. The hash function of `name` ignores the collation, so it gets no filter.
SELECT key, answer, filtered IS NOT NULL AS is_filtered
FROM unnest('{as_text, as_name}'::text[]) AS key,
	compare(format('SELECT count(*) FROM roles JOIN logins ON %s = who COLLATE ignoring_case WHERE id <= 10', key));
