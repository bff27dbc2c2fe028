-- What both generators draw on. The data is the same at every run.

-- A number from low to high, decided by the row n and a seed for the column.
CREATE OR REPLACE FUNCTION public.pick(n bigint, seed integer, low integer, high integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN low + (hashint8extended(n, seed) & 9223372036854775807) % (high - low + 1);

CREATE OR REPLACE FUNCTION public.one_of(n bigint, seed integer, choices text[])
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN choices[public.pick(n, seed, 1, cardinality(choices))];

CREATE OR REPLACE FUNCTION public.filler(n bigint, low integer, high integer)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN substr(repeat('the quick parcels wait beside slow and careful deposits ', 5),
	public.pick(n, 98, 1, 50), public.pick(n, 99, low, high));

CREATE TABLE IF NOT EXISTS public.places AS
SELECT (number - 1)::integer AS nation_key, split_part(place, '/', 1) AS nation,
	split_part(place, '/', 2)::integer AS region_key,
	('{AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST}'::text[])[split_part(place, '/', 2)::integer + 1] AS region
FROM unnest('{ALGERIA/0,ARGENTINA/1,BRAZIL/1,CANADA/1,EGYPT/4,ETHIOPIA/0,FRANCE/3,GERMANY/3,INDIA/2,
	INDONESIA/2,IRAN/4,IRAQ/4,JAPAN/2,JORDAN/4,KENYA/0,MOROCCO/0,MOZAMBIQUE/0,PERU/1,CHINA/2,
	ROMANIA/3,SAUDI ARABIA/4,VIETNAM/2,RUSSIA/3,UNITED KINGDOM/3,UNITED STATES/1}'::text[])
	WITH ORDINALITY AS listed (place, number);
