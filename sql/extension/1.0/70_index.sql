
-- Live filters: the index access method, and the functions that read an index.

CREATE FUNCTION bf_index_handler(internal) RETURNS index_am_handler
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION bf_index_handler(internal) IS 'handler of the bloomfilter index access method';

CREATE ACCESS METHOD bloomfilter TYPE INDEX HANDLER bf_index_handler;
COMMENT ON ACCESS METHOD bloomfilter IS 'one Bloom filter of all keys of a table';

-- One family for each key type, with a class for each of its SQL types and the equalities between
-- them. A shared family would let the planner ask a varchar index about blank-padded equality.
DO $$
DECLARE
	family text;
	types text[];
	left_type text;
	right_type text;
BEGIN
	FOR family, types IN VALUES
		('integer_ops', '{int2, int4, int8}'), ('numeric_ops', '{numeric}'),
		('float4_ops', '{float4}'), ('float8_ops', '{float8}'), ('bool_ops', '{bool}'),
		('text_ops', '{text, name}'), ('bpchar_ops', '{bpchar}'), ('bytea_ops', '{bytea}'),
		('uuid_ops', '{uuid}'), ('date_ops', '{date}'), ('time_ops', '{time}'),
		('timetz_ops', '{timetz}'), ('timestamp_ops', '{timestamp}'),
		('timestamptz_ops', '{timestamptz}'), ('interval_ops', '{interval}'),
		('inet_ops', '{inet}'), ('macaddr_ops', '{macaddr}'), ('macaddr8_ops', '{macaddr8}'),
		('jsonb_ops', '{jsonb}'), ('anyarray_ops', '{anyarray}')
	LOOP
		EXECUTE pg_catalog.format(
			$sql$
			CREATE OPERATOR FAMILY %1$I USING bloomfilter;
			COMMENT ON OPERATOR FAMILY %1$I USING bloomfilter IS 'equality of one key type'
			$sql$, family);
		FOREACH left_type IN ARRAY types LOOP
			EXECUTE pg_catalog.format(
				$sql$
				CREATE OPERATOR CLASS %2$s_ops DEFAULT FOR TYPE pg_catalog.%2$s USING bloomfilter
					FAMILY %1$I AS OPERATOR 1 pg_catalog.=;
				COMMENT ON OPERATOR CLASS %2$s_ops USING bloomfilter IS 'keys of type %2$s'
				$sql$, family, left_type);
			FOREACH right_type IN ARRAY types LOOP
				CONTINUE WHEN right_type OPERATOR(pg_catalog.=) left_type;
				EXECUTE pg_catalog.format(
					$sql$
					ALTER OPERATOR FAMILY %I USING bloomfilter
						ADD OPERATOR 1 pg_catalog.= (pg_catalog.%s, pg_catalog.%s)
					$sql$, family, left_type, right_type);
			END LOOP;
		END LOOP;
	END LOOP;
END $$;

-- A bare literal picks the text form, whose name is looked up under the table's lock at run time.
-- These are not PARALLEL SAFE, since a worker cannot read the index of a temporary table.

CREATE FUNCTION bf_index_contains(index regclass, key anycompatible) RETURNS boolean
	AS 'MODULE_PATHNAME'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10;
COMMENT ON FUNCTION bf_index_contains(regclass, anycompatible) IS
	'false if no visible row has the key, true if one may';

CREATE FUNCTION bf_index_contains(index text, key anycompatible) RETURNS boolean
	AS 'MODULE_PATHNAME', 'bf_index_contains_by_name'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10;
COMMENT ON FUNCTION bf_index_contains(text, anycompatible) IS
	'false if no visible row has the key, true if one may';

CREATE FUNCTION bf_index_export(index regclass) RETURNS bloomfilter
	AS 'MODULE_PATHNAME'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION bf_index_export(regclass) IS
	'a copy of the index, with the key of every visible row';

CREATE FUNCTION bf_index_export(index text) RETURNS bloomfilter
	AS 'MODULE_PATHNAME', 'bf_index_export_by_name'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION bf_index_export(text) IS
	'a copy of the index, with the key of every visible row';

CREATE FUNCTION bf_index_info(
	index regclass,
	OUT key_type text,
	OUT filters integer,
	OUT layers integer,
	OUT bytes bigint,
	OUT capacity bigint,
	OUT cardinality double precision,
	OUT target_fpr double precision,
	OUT fpr double precision,
	OUT table_rows double precision,
	OUT stale_share double precision
)
	AS 'MODULE_PATHNAME'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION bf_index_info(regclass) IS
	'size, present rate and staleness of the index';

CREATE FUNCTION bf_index_info(
	index text,
	OUT key_type text,
	OUT filters integer,
	OUT layers integer,
	OUT bytes bigint,
	OUT capacity bigint,
	OUT cardinality double precision,
	OUT target_fpr double precision,
	OUT fpr double precision,
	OUT table_rows double precision,
	OUT stale_share double precision
)
	AS 'MODULE_PATHNAME', 'bf_index_info_by_name'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION bf_index_info(text) IS
	'size, present rate and staleness of the index';
