
-- The range index: operator classes for the elements of a value, and one for enums, which both
-- forms of the index take. STORAGE is the type of an element.

CREATE OPERATOR CLASS enum_ops DEFAULT FOR TYPE pg_catalog.anyenum USING bloomfilter AS
	OPERATOR 1 pg_catalog.=;
COMMENT ON OPERATOR FAMILY enum_ops USING bloomfilter IS 'equality of enums';
COMMENT ON OPERATOR CLASS enum_ops USING bloomfilter IS 'keys of an enum type';

CREATE OPERATOR CLASS array_element_ops FOR TYPE pg_catalog.anyarray USING bloomfilter AS
	OPERATOR 2 pg_catalog.@> (pg_catalog.anyarray, pg_catalog.anyarray),
	OPERATOR 3 pg_catalog.&& (pg_catalog.anyarray, pg_catalog.anyarray),
	FUNCTION 1 pg_catalog.ginarrayextract(pg_catalog.anyarray, pg_catalog.internal, pg_catalog.internal),
	STORAGE pg_catalog.anyelement;
COMMENT ON OPERATOR FAMILY array_element_ops USING bloomfilter IS 'containment and overlap of arrays';
COMMENT ON OPERATOR CLASS array_element_ops USING bloomfilter IS 'the elements of an array';

CREATE OPERATOR CLASS jsonb_path_ops FOR TYPE pg_catalog.jsonb USING bloomfilter AS
	OPERATOR 2 pg_catalog.@> (pg_catalog.jsonb, pg_catalog.jsonb),
	FUNCTION 1 pg_catalog.gin_extract_jsonb_path(pg_catalog.jsonb, pg_catalog.internal, pg_catalog.internal),
	STORAGE pg_catalog.int4;
COMMENT ON OPERATOR FAMILY jsonb_path_ops USING bloomfilter IS 'containment of jsonb';
COMMENT ON OPERATOR CLASS jsonb_path_ops USING bloomfilter IS 'each value of a jsonb, with its path';

CREATE OPERATOR CLASS tsvector_ops DEFAULT FOR TYPE pg_catalog.tsvector USING bloomfilter AS
	OPERATOR 4 pg_catalog.@@ (pg_catalog.tsvector, pg_catalog.tsquery),
	FUNCTION 1 pg_catalog.gin_extract_tsvector(pg_catalog.tsvector, pg_catalog.internal, pg_catalog.internal),
	STORAGE pg_catalog.text;
COMMENT ON OPERATOR FAMILY tsvector_ops USING bloomfilter IS 'text search';
COMMENT ON OPERATOR CLASS tsvector_ops USING bloomfilter IS 'the lexemes of a tsvector';

-- bf_index_info gains two columns. Only DROP FUNCTION could change its result type, and that would
-- fail if a view calls it, and lose its privileges. A view that was made earlier ignores columns at
-- the end, as it does those that are added to a composite type.
UPDATE pg_catalog.pg_proc
SET proallargtypes = pg_catalog.array_cat(proallargtypes,
		'{pg_catalog.int4, pg_catalog.bool}'::pg_catalog.regtype[]::pg_catalog.oid[]),
	proargmodes = pg_catalog.array_cat(proargmodes, '{o, o}'),
	proargnames = pg_catalog.array_cat(proargnames, '{pages_per_range, should_rebuild}')
WHERE oid OPERATOR(pg_catalog.=) ANY (
	'{bf_index_info(pg_catalog.regclass), bf_index_info(pg_catalog.text)}'::pg_catalog.regprocedure[]::pg_catalog.oid[]);
