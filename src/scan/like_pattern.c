#include "scan/like_pattern.h"

#include "mb/pg_wchar.h"

#define MAX_PARTS 16

BfLikePattern *
bf_compile_like_pattern(BfString pattern)
{
	if (GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1)
		return NULL;

	BfLikePattern *compiled = palloc(offsetof(BfLikePattern, parts) + MAX_PARTS * sizeof(BfString));

	compiled->part_count = 1;
	compiled->parts[0] = (BfString){pattern.bytes, 0};
	for (const char *next = pattern.bytes; next < pattern.bytes + pattern.length; next++)
	{
		if (*next == '_' || *next == '\\' || compiled->part_count == MAX_PARTS)
			return NULL;
		if (*next != '%')
		{
			compiled->parts[compiled->part_count - 1].length++;
			continue;
		}

		/* %% is the same as %, and not every memmem finds an empty string. */
		if (next == pattern.bytes || next[-1] != '%')
			compiled->part_count++;
		compiled->parts[compiled->part_count - 1] = (BfString){next + 1, 0};
	}
	return compiled;
}

bool
bf_matches_like_pattern(const BfLikePattern *pattern, BfString string)
{
	BfString prefix = pattern->parts[0];
	BfString suffix = pattern->parts[pattern->part_count - 1];

	if (pattern->part_count == 1)
		return string.length == prefix.length &&
			   memcmp(string.bytes, prefix.bytes, prefix.length) == 0;
	if (string.length < prefix.length + suffix.length)
		return false;

	const char *next = string.bytes + prefix.length;
	const char *end = string.bytes + string.length - suffix.length;

	if (memcmp(string.bytes, prefix.bytes, prefix.length) != 0 ||
		memcmp(end, suffix.bytes, suffix.length) != 0)
		return false;
	for (int i = 1; i < pattern->part_count - 1; i++)
	{
		next = memmem(next, end - next, pattern->parts[i].bytes, pattern->parts[i].length);
		if (next == NULL)
			return false;
		next += pattern->parts[i].length;
	}
	return true;
}
