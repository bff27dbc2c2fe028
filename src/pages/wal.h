/*
 * Changes bytes of shared buffers in place, and logs the change as a generic WAL record.
 *
 * Generic WAL needs no resource manager of our own, so nothing has to be preloaded, and any standby
 * can replay it. It causes no recovery conflicts, and logical decoding does not see it.
 */
#ifndef BF_PAGES_WAL_H
#define BF_PAGES_WAL_H

#include "common/compat.h"

#include "access/generic_xlog.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

/*
 * Replaces `size` bytes at `target`, which points into the page. Only the span from the first to
 * the last byte that differs is written and logged.
 *
 * Replay zeroes the hole between pd_lower and pd_upper. So an edit that reaches into the hole
 * raises pd_lower to its end.
 */
typedef struct BfPageEdit
{
	void *target;
	const void *bytes;
	size_t size;
} BfPageEdit;

/* Edits of one exclusively locked buffer, in the order in which they are made and replayed. */
typedef struct BfPageChange
{
	Buffer buffer;
	const BfPageEdit *edits;
	int edit_count;
	bool force_image; /* log the whole page, as is done anyway when the edits are no smaller */
} BfPageChange;

/*
 * Changes up to MAX_GENERIC_XLOG_PAGES different pages in one WAL record, so that a crash leaves
 * all of the changes or none. A record for four pages costs little more than a record for one.
 */
extern void bf_change_pages(Relation relation, const BfPageChange *changes, int count);

static inline void
bf_edit_page(Relation relation, Buffer buffer, const BfPageEdit *edits, int count)
{
	bf_change_pages(relation,
					&(BfPageChange){.buffer = buffer, .edits = edits, .edit_count = count}, 1);
}

#endif
