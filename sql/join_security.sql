-- No filter holds the key of a row that a policy or a security barrier hides, and no function of the
-- user's sees such a row.
\i test/join_setup.sql
SET bloomfilter.join_filters = force;
SET join_collapse_limit = 1;

-- The user may see the accounts 1 to 10. Each has a hidden twin, 100 higher.
CREATE TABLE accounts AS
SELECT id, CASE WHEN id <= 10 THEN 'user' ELSE 'secret' END AS owner, id::numeric AS balance, 0 AS visits
FROM (SELECT generate_series(1, 10) UNION ALL SELECT generate_series(101, 110)) AS s (id);
CREATE TABLE parted (LIKE accounts) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE unguarded (LIKE accounts);
INSERT INTO parted TABLE accounts;
INSERT INTO unguarded TABLE accounts;
CREATE TABLE guesses AS SELECT id AS guess FROM generate_series(1, 2000) AS id;
CREATE INDEX ON accounts (id);
CREATE INDEX ON parted (id);
CREATE INDEX ON unguarded (id);
ANALYZE accounts, parted, unguarded, guesses;

-- A key scan would leave these conditions out, since a regular expression can fail.
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON accounts USING (owner ~ '^user');
CREATE POLICY own ON parted USING (owner ~ '^user');
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM unguarded WHERE owner ~ '^user';
CREATE FUNCTION inlined() RETURNS SETOF accounts LANGUAGE sql STABLE AS 'SELECT * FROM accounts';
CREATE FUNCTION peek(owner text) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
	IF owner = 'secret' THEN
		RAISE 'saw a hidden row';
	END IF;
	RETURN true;
END $$;

CREATE ROLE regress_join_reader;
GRANT USAGE ON SCHEMA scratch TO regress_join_reader;
GRANT SELECT, UPDATE, DELETE ON accounts, parted, barrier, guesses TO regress_join_reader;

CREATE VIEW attempts AS
SELECT source, name, format(statement, source) AS statement
FROM unnest('{accounts, parted, barrier, inlined()}'::text[]) AS source, (VALUES
	('join', 'SELECT count(*) FROM guesses JOIN %s a ON id = guess'),
	('left join', 'SELECT count(id) FROM guesses LEFT JOIN %s a ON id = guess'),
	('function', 'SELECT count(*) FROM guesses JOIN %s a ON id = guess AND peek(owner)'),
	('cast', 'SELECT count(*) FROM guesses JOIN %s a ON id = guess AND balance > 0'),
	('update', 'WITH s AS (UPDATE %s SET visits = 1 FROM guesses WHERE id = guess RETURNING id) SELECT count(*) FROM s'),
	('delete', 'WITH s AS (DELETE FROM %s USING guesses WHERE id = guess AND balance > 0 RETURNING id) SELECT count(*) FROM s')
) AS statements (name, statement)
WHERE source <> 'inlined()' OR statement NOT LIKE 'WITH%';

-- Shows what goes wrong: a hidden table is scanned for keys, a condition that is not leakproof runs before
-- the policy, a filter passes the guesses of hidden keys, or the answer is not 10.
CREATE VIEW leaks AS
SELECT source, name, answer
FROM attempts, verify(statement), analyzed_and_undone(statement) AS plan
WHERE answer <> '(10)'
	OR has(plan, '@."Custom Plan Provider" == "Bloom Keys" && @.Plans[*]."Relation Name" != "guesses"')
	OR has(plan, '@."Batched Filter" like_regex "balance"')
	OR has(plan, '@."Relation Name" == "guesses" && exists (@."Bloom Filters") && @."Actual Rows" == 20');
GRANT SELECT ON attempts, leaks TO regress_join_reader;

SET ROLE regress_join_reader;
CALL use_only('nestloop', 'indexscan');
TABLE leaks;
CALL use_only('mergejoin', 'seqscan');
TABLE leaks;
CALL use_only('hashjoin', 'seqscan');
TABLE leaks;

-- A hash table holds only visible rows, so it still gives a filter.
SELECT source, has(analyzed(statement), '@."Relation Name" == "guesses" && @."Actual Rows" < 100') AS is_filtered
FROM attempts WHERE name = 'join';

-- EXPLAIN ANALYZE counts the same whether or not a hidden row meets the user's conditions.
SELECT source, bool_and(has(plan, 'exists (@."Batched Filter")')) AS is_batched,
	count(DISTINCT jsonb_path_query_array(plan, 'strict $.** ? (@.type() == "object").keyvalue() ? (@.key like_regex "^(Actual )?Rows").value')) = 1 AS is_same
FROM unnest('{accounts, parted, barrier}'::text[]) AS source, unnest('{105, 555}'::integer[]) AS id,
	analyzed(format('SELECT FROM %s WHERE visits = 0 AND (id = %s OR id = 1)', source, id)) AS plan
GROUP BY source ORDER BY source;

-- A lookup in such a table gets no guard.
CALL use_only('nestloop', 'indexscan');
SELECT jsonb_path_query(plan('SELECT count(id) FROM guesses LEFT JOIN accounts ON id = guess'),
	'strict $.** ? (exists (@."Subplan Name"))."Subplan Name"') #>> '{}' AS reason;
RESET ROLE;
DROP OWNED BY regress_join_reader;
DROP ROLE regress_join_reader;
