CREATE OR REPLACE FUNCTION server_bloom_step(internal, anyelement, bigint) RETURNS internal
	AS '$libdir/server_bloom' LANGUAGE C;
CREATE OR REPLACE FUNCTION server_bloom_fill(internal) RETURNS double precision
	AS '$libdir/server_bloom' LANGUAGE C STRICT;
CREATE OR REPLACE AGGREGATE server_bloom_agg(anyelement, bigint) (
	SFUNC = server_bloom_step, STYPE = internal, FINALFUNC = server_bloom_fill
);
