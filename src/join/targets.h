/*
 * Follows a join's keys down one of its sides, to the lowest places where a filter may drop rows.
 *
 * Dropping a row there must remove only rows that the join would drop anyway, and change no other.
 */
#ifndef BF_JOIN_TARGETS_H
#define BF_JOIN_TARGETS_H

#include "join/join_keys.h"

typedef struct BfTarget
{
	BfNode *node;
	BfKeySet keys; /* on the node's output as OUTER_VAR, or if `in_scan` on its table's columns */
	bool in_scan; /* a page consumer, as opposed to a Bloom Filter node */
	BfKeySet column_keys; /* on its table's columns, if it is a scan of any kind */
	bool is_worthwhile; /* If not, the target serves only to narrow a key scan of its table. */

	/* What lies between the join and the node. */
	List *gathers;
	List *awaited_joins; /* see early_stops.h */
	double saving; /* the nanoseconds that dropping a row should save */
	bool is_below_blocking_node; /* before the join gets its first row? */
	bool needs_single_run; /* Is there a node that keeps rows, or workers, for a rescan? */
	bool feeds_merge; /* Does the join merge the node's rows as they come? See last_key.h. */
	bool is_grouped; /* A group must lose all of its rows or none. */
	bool needs_early_filter; /* Would a filter that is ready only halfway cut a group in two? */
} BfTarget;

/* Returns a list of BfTarget. If one is grouped, all with the same keys need the same filter. */
extern List *bf_find_targets(const BfSurvey *survey, const BfNode *join, BfJoinSide side,
							 List *keys);

#endif
