-- Enum columns, in both forms of the index.
\i test/setup.sql
\i test/range_setup.sql

CREATE TYPE state AS ENUM ('open', 'paid', 'lost', '1');
CREATE TYPE other AS ENUM ('open');
CREATE DOMAIN known_state AS state;
CREATE TABLE t (id int, state state, known known_state);
INSERT INTO t SELECT n, 'open', 'open' FROM generate_series(1, 2000) AS n;
CREATE INDEX by_state ON t USING bloomfilter (state);
CREATE INDEX by_known ON t USING bloomfilter (known);
CREATE INDEX by_both ON t USING bloomfilter (id, state);
INSERT INTO t VALUES (0, 'paid', 'paid'), (-1, '1', '1'), (-2, NULL, NULL);

SELECT label, bf_index_contains('by_state', label) AS as_text,
	bf_index_contains('by_state', label::state) AS as_enum,
	bf_index_contains('by_known', label::known_state) AS as_domain,
	bf_index_contains('by_both', (0, label::state)) AS in_row,
	bf_index_contains('by_both', (0, label)) AS text_in_row
FROM unnest('{open, paid, lost, 1}'::text[]) AS label;
SELECT bf_index_contains('by_state', 'paid') AS literal, bf_index_contains('by_both', (0, 'paid')) AS in_row,
	bf_index_contains('by_both', (-2, NULL)) AS null_in_row;
SELECT name, (bf_index_info(name)).key_type FROM unnest('{by_state, by_known, by_both}'::text[]) AS name;

CALL fails($$SELECT bf_index_contains('by_state', 1)$$);
CALL fails($$SELECT bf_index_contains('by_state', 'open'::other)$$);
CALL fails($$SELECT bf_index_contains('by_state', 'unheard of')$$);
CALL fails($$SELECT bf_index_contains('by_both', '(0,paid)')$$);
SELECT outcome($$bf_index_contains('by_both', (0, 'paid', 1))$$) AS too_many_fields,
	outcome($$bf_index_contains('by_both', ROW(0))$$) AS too_few_fields;
CALL fails($$SELECT bf_index_export('by_state')$$);
CALL fails($$CREATE INDEX ON t USING bloomfilter ((ARRAY['open'::state]))$$);

-- Labels may be renamed and added.
ALTER TYPE state RENAME VALUE 'paid' TO 'settled';
ALTER TYPE state ADD VALUE 'new' BEFORE 'open';
INSERT INTO t VALUES (-3, 'new');
ANALYZE t;
SELECT bf_index_contains('by_state', 'settled') AS renamed, bf_index_contains('by_state', 'new') AS added;

CREATE VIEW lookups AS
SELECT condition, by_index('SELECT count(*) FROM t WHERE ' || condition) AS found,
	coalesce(pages_read('t', condition), 0) AS pages
FROM unnest(ARRAY['state = ''settled''', 'state = ''lost''', 'state IN (''new'', ''lost'')']) AS condition;
TABLE lookups;

-- A parameter gets a gate, once the table is large enough for one.
INSERT INTO t SELECT 1, 'open' FROM generate_series(1, 10000);
ANALYZE t;
SET plan_cache_mode = force_generic_plan;
PREPARE find (state) AS SELECT count(*) FROM t WHERE state = $1 AND id < 1;
SELECT nodes($$EXECUTE find('lost')$$, '@."One-Time Filter" like_regex "bf_index_gate"') AS gates;
EXECUTE find('settled');
EXECUTE find('lost');
RESET plan_cache_mode;

DROP INDEX by_state, by_known, by_both;
CREATE INDEX ON t USING bloomfilter (state) WITH (pages_per_range = 1);
TABLE lookups;
