/* LIKE patterns whose only wildcard is %, which come down to searching for bytes. */
#ifndef BF_SCAN_LIKE_PATTERN_H
#define BF_SCAN_LIKE_PATTERN_H

#include "scan/short_values.h"

/* The strings before, between and after the wildcards. */
typedef struct BfLikePattern
{
	int part_count;
	BfString parts[FLEXIBLE_ARRAY_MEMBER];
} BfLikePattern;

/* Returns NULL for any other pattern, or if in this encoding bytes can match inside a character. */
extern BfLikePattern *bf_compile_like_pattern(BfString pattern);

extern bool bf_matches_like_pattern(const BfLikePattern *pattern, BfString string);

#endif
