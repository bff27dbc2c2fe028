/*
 * COPY writes up to a thousand tuples to the heap, and then calls aminsert for each. Their keys go
 * to the same few pages of the index, so adding them together takes a fraction of the locks and the
 * WAL. We cannot hold keys back until the last call, since nothing tells us which call that is, and
 * a trigger may query the table right after it. So the first call reads the following tuples from
 * the heap and adds their keys early, which is always safe. The later calls then have nothing to
 * do.
 */
#ifndef BF_INDEX_RANGE_LOOK_AHEAD_H
#define BF_INDEX_RANGE_LOOK_AHEAD_H

#include "index/range/columns.h"

#include "nodes/execnodes.h"

typedef struct BfLookAhead
{
	const IndexInfo *info; /* NULL if this statement does not look ahead */
	int calls;
	BlockNumber fruitless_page; /* the last heap page on which there was nothing to find */

	/* Tuples whose keys are in the index, in the order in which we expect aminsert for them. */
	ItemPointerData *tids;
	int count;
	int next;
} BfLookAhead;

extern BfLookAhead bf_new_look_ahead(const IndexInfo *info);

/* Is this the next of the tuples whose keys were added early? */
static inline bool
bf_was_indexed_ahead(BfLookAhead *ahead, ItemPointer tid)
{
	if (ahead->next == ahead->count)
		return false;
	if (ItemPointerEquals(&ahead->tids[ahead->next++], tid))
		return true;

	/* This statement does not insert as COPY does, so looking ahead would be wasted work. */
	ahead->info = NULL;
	ahead->next = ahead->count;
	return false;
}

/*
 * Appends the hashes of tuples that the current command has inserted after `tid` in the same range,
 * and returns the number of those tuples. This may allocate in the current memory context.
 */
extern int bf_hash_tuples_ahead(BfLookAhead *ahead, Relation table, ItemPointer tid,
								uint32 pages_per_range, const BfRangeColumns *columns,
								BfHashList *list);

/* The caller has added those hashes to the index. */
static inline void
bf_mark_indexed_ahead(BfLookAhead *ahead, int count)
{
	ahead->count = count;
	ahead->next = 0;
}

#endif
