-- A tour of the extension. `make demo` runs it, with a word list on standard input.

\set ON_ERROR_STOP on
\pset footer off
\pset pager off

CREATE TABLE words (word text NOT NULL);
\copy words FROM pstdin
CREATE INDEX words_btree ON words (word);

-- A million strings that are certainly not words: each ends in a number.
CREATE TABLE non_words AS
SELECT word || n AS word FROM words, generate_series(0, 9) AS n;

-- A million searches, each for a word drawn at random.
SELECT setseed(0.5) \gset
CREATE TABLE searches AS
WITH draws AS (
    SELECT id, 1 + floor(random() * (SELECT count(*) FROM words))::bigint AS place
    FROM generate_series(1, 1000000) AS id)
SELECT id, word AS term
FROM draws JOIN (SELECT word, row_number() OVER () AS place FROM words) AS list USING (place);

VACUUM ANALYZE words, non_words, searches;

SELECT count(*) AS words, bf_kernel() AS kernel, current_setting('server_version') AS version
FROM words \gset
\echo
\echo bloomfilter on PostgreSQL :version
\echo SIMD path in use: :kernel
\echo The table "words" holds :words words.
\set ECHO queries

\echo
\echo '== 1. Build a filter. By default it lets at most 1% of absent keys pass.'
\echo
CREATE TABLE dictionary AS SELECT bf_agg(word) AS filter FROM words;

SELECT pg_size_pretty(bytes::bigint) AS filter,
       pg_size_pretty(pg_relation_size('words_btree')) AS btree,
       round(8.0 * bytes / :words, 1) AS filter_bits_a_word,
       round(8.0 * pg_relation_size('words_btree') / :words, 1) AS btree_bits_a_word
FROM dictionary, bf_info(filter);

\echo '== 2. Probe it. False means certainly absent, and true means probably present.'
\echo
SELECT word, filter @> word AS may_be_a_word
FROM dictionary, unnest(ARRAY['necessary', 'neccessary', 'rhythm', 'rythm']) AS word;

\echo '== 3. Measure it. No word is missed, and few other strings pass.'
\echo
SELECT count(*) AS words, count(*) FILTER (WHERE NOT filter @> word) AS missed
FROM dictionary, words;

SELECT count(*) AS non_words,
       count(*) FILTER (WHERE filter @> word) AS passed,
       to_char(100 * avg((filter @> word)::int), '0.00%') AS measured_rate,
       (SELECT to_char(100 * bf_fpr(filter), '0.00%') FROM dictionary) AS predicted_rate
FROM dictionary, non_words;

\echo '== 4. Unite filters. Parts built with one capacity give the very bytes of a single build.'
\echo
CREATE TABLE volumes AS
SELECT CASE WHEN lower(word) < 'm' THEN 'A to L' ELSE 'M to Z' END AS volume,
       bf_agg(word, :words) AS filter
FROM words GROUP BY volume;

SELECT volume, round(bf_cardinality(filter)) AS estimated_words,
       filter @> 'apple' AS apple, filter @> 'zebra' AS zebra,
       filter = (SELECT bf_agg(word, :words) FROM words) AS same_as_single_build
FROM (TABLE volumes UNION ALL SELECT 'union', bf_union_agg(filter) FROM volumes) AS filters
ORDER BY volume;

\echo '== 5. Pre-filter a join. Few rows reach it, and its answer stays exact.'
\echo
CREATE TABLE watched AS SELECT word FROM words WHERE word LIKE '%tion';

CREATE VIEW candidates AS
SELECT * FROM searches WHERE term <@ (SELECT bf_agg(word) FROM watched);

SELECT 'plain' AS "join",
       (SELECT count(*) FROM searches) AS rows_in,
       (SELECT count(*) FROM searches JOIN watched ON term = word) AS rows_out
UNION ALL
SELECT 'pre-filtered',
       (SELECT count(*) FROM candidates),
       (SELECT count(*) FROM candidates JOIN watched ON term = word);

\echo 'To try your own queries, run: make psql'
