-- A tour of the extension. `make demo` runs it, with a word list on standard input.

\set ON_ERROR_STOP on
\pset footer off
\pset pager off

CREATE TABLE words (word text NOT NULL, word_id serial);
\copy words (word) FROM pstdin
CREATE INDEX words_btree ON words (word);

-- A million strings that are certainly not words: each ends in a number.
CREATE TABLE non_words AS
SELECT word || n AS word FROM words, generate_series(0, 9) AS n;

-- A million searches, each for a word drawn at random.
SELECT setseed(0.5) \gset
CREATE TABLE searches AS
SELECT id, md5(id::text)::uuid AS request, 1 + floor(random() * (SELECT count(*) FROM words))::integer AS word_id
FROM generate_series(1, 1000000) AS id;

VACUUM ANALYZE words, non_words, searches;

SELECT count(*) AS words, bf_kernel() AS kernel, current_setting('server_version') AS version
FROM words \gset
\echo
\echo bloomfilter on PostgreSQL :version
\echo SIMD path in use: :kernel
\echo The table "words" holds :words words, and "searches" holds a million rows that refer to them.
\set ECHO queries

\echo
\echo '== 1. Build a filter. By default it lets at most 1% of absent keys pass.'
\echo
CREATE TABLE dictionary AS SELECT bf_agg(word) AS filter FROM words;

SELECT pg_size_pretty(bytes) AS filter, pg_size_pretty(pg_relation_size('words_btree')) AS btree
FROM dictionary, bf_info(filter);

\echo '== 2. Probe it. False means certainly absent, and true means that it may be present.'
\echo
SELECT word, filter @> word AS may_be_a_word
FROM dictionary, unnest(ARRAY['necessary', 'neccessary', 'rhythm', 'rythm']) AS word;

\echo '== 3. Measure it. No word is missed, and few other strings pass.'
\echo
SELECT (SELECT count(*) FROM words WHERE NOT filter @> word) AS words_missed,
       (SELECT to_char(100 * avg((filter @> word)::int), '0.00%') FROM non_words) AS non_words_passed
FROM dictionary;

\echo '== 4. Unite and compare filters. With few keys for its capacity, a filter is small and exact.'
\echo
CREATE TABLE lists AS
SELECT pattern, bf_agg(word, 1e6) AS filter
FROM words JOIN unnest(ARRAY['un%', '%able']) AS pattern ON word LIKE pattern GROUP BY pattern;

SELECT bf_cardinality(un.filter) AS "un-", bf_cardinality(able.filter) AS "-able",
       bf_overlap(un.filter, able.filter) AS "both", bf_cardinality(un.filter || able.filter) AS either
FROM lists AS un, lists AS able WHERE un.pattern = 'un%' AND able.pattern = '%able';

\echo '== 5. Turn on join filters. The query stays as it is, and so does its answer.'
\echo
\set ECHO none
-- Both timed runs find the tables cached, and neither waits for workers to start.
SET max_parallel_workers_per_gather = 0;
SELECT count(*) FROM searches JOIN words USING (word_id) WHERE word LIKE '%tion' \gset
\set ECHO queries
\timing on
SELECT count(*) FROM searches JOIN words USING (word_id) WHERE word LIKE '%tion';
\timing off
\echo
\o /dev/null
SELECT bf_join_filters(true);
\o
\timing on
SELECT count(*) FROM searches JOIN words USING (word_id) WHERE word LIKE '%tion';
\timing off

\echo
\echo '== 6. Find rows with a range index, which is far smaller than a btree.'
\echo
CREATE INDEX by_btree ON searches (request);
CREATE INDEX by_range ON searches USING bloomfilter (request) WITH (pages_per_range = 16);

SELECT pg_size_pretty(pg_relation_size('by_range')) AS range_index,
       pg_size_pretty(pg_relation_size('by_btree')) AS btree;

DROP INDEX by_btree;
\timing on
SELECT * FROM searches WHERE request = md5('777')::uuid;
\timing off

\echo
\echo '== 7. Share a filter between connections. An add tells whether the key is certainly new.'
\echo
\o /dev/null
SELECT bf_shared_create('seen', "window" => '10 minutes');
\o
SELECT word, bf_shared_add('seen', word) AS is_new
FROM unnest(ARRAY['to', 'be', 'or', 'not', 'to', 'be']) AS word;

\echo 'To try your own queries, run: make psql'
