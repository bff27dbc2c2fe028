-- Generated MERGE statements, and queries of some rare forms, give the same answers with filters off,
-- on and forced. For other seeds, up to 999:
--   scripts/with-server psql -v first=100 -v last=200 -f sql/join_generated_forms.sql
\i test/join_setup.sql
\i test/join_generator.sql

\if :{?first}
\else
\set first 1
\set last 10
\endif

CALL add_indexes();
VACUUM ANALYZE large, medium, small, parted;
CREATE TABLE forms AS
SELECT form, 1000 * row_number() OVER (ORDER BY version, form) AS base FROM special_forms
WHERE version <= current_setting('server_version_num')::integer / 10000;
CALL prefer_workers(0);
\set ECHO none
-- The rows of undone changes would otherwise slow the later trials, and change their plans.
SELECT format('CALL try(%s, %L)', base + seed, form), CASE WHEN form LIKE 'merge%' THEN 'VACUUM altered, parted' END
FROM forms, generate_series(:first, :last, CASE WHEN form LIKE 'merge%' THEN 1 ELSE 3 END) AS seed ORDER BY base, seed \gexec
\set ECHO all
RESET ALL;
SET search_path = scratch, public;

TABLE changed_answers;

-- That means something only if the statements run. No form may be listed here, or below.
SELECT form FROM forms LEFT JOIN trials USING (form) GROUP BY form
HAVING count(*) FILTER (WHERE answer ~ '[1-9]' AND answer NOT LIKE 'ERROR%') <= count(*) / 2;

-- A MERGE that runs changes its table.
SELECT form FROM trials WHERE form LIKE 'merge%' GROUP BY form
HAVING avg((answer = answer_of('SELECT tables_after(''SELECT'')'))::integer) > 0.3;

-- Filters removed rows from each form of MERGE. Its source is a table here, so they are those of its own join.
CREATE VIEW filtered AS
SELECT * FROM trials WHERE query ~ '^MERGE INTO \w+ l USING \w' AND pieces(plan) && '{key scan, collector}';
SELECT form FROM forms WHERE form LIKE 'merge%' AND form <> 'merge both' EXCEPT SELECT form FROM filtered;

-- With both kinds of NOT MATCHED the join keeps all rows, so nothing may remove one.
SELECT seed, query FROM filtered WHERE form = 'merge both';

-- A security barrier hides the counters, but not the filters.
SELECT EXISTS (SELECT FROM trials, filters(plan) WHERE form = 'barrier') AS filters_beside_barrier;
