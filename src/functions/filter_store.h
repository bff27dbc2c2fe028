/*
 * The filters that a process has read for its running queries, one copy of each, under the budget
 * bloomfilter.cache_size. Every call site and scan shares them, in whichever partition it runs.
 *
 * An entry holds a filter's parsed header, what has been learned of the value, and perhaps its
 * bytes, in which case it is "loaded". It is found by what identifies the value:
 *
 *   in TOAST               the TOAST relation and value id, which hold within a transaction
 *   compressed in memory   the compressed bytes
 *   plain in memory        the header and the checksum; a probe must compare the other bytes too
 *
 * A filter in TOAST is read a chunk at a time until that has cost about as much as loading it. Once
 * the budget is used up, it evicts only filters that have not been used since it was last probed.
 * Plain LRU would be the worst choice for a NestLoop over more filters than fit: it would load each
 * in turn, and evict it just before its next use.
 *
 * When its last user's memory context goes, the store shrinks to work_mem. That much stays until
 * the transaction ends, for a function that runs a query for each row of its caller.
 */
#ifndef BF_FUNCTIONS_FILTER_STORE_H
#define BF_FUNCTIONS_FILTER_STORE_H

#include "common/value.h"

#include "lib/ilist.h"

#include "core/info.h"

typedef struct BfStoreKey
{
	uint64 id;
	uint32 size; /* of the datum */
	uint32 form;
} BfStoreKey;

typedef struct BfStoreEntry
{
	BfFilter filter; /* its layers have data while the entry is loaded */
	BfBytes header;
	size_t size;
	const uint8 *bytes; /* NULL unless loaded */
	bool validated; /* has the checksum been verified? */
	bool described; /* is `info` set? */
	BfInfo info;

	/* The rest is private to the store. */
	BfStoreKey key;
	struct varlena *datum; /* a copy of the TOAST pointer or compressed value; else NULL */
	void *allocation; /* holds `bytes` */
	size_t slices_read; /* since it was last loaded */
	size_t sparse_probes; /* of its sparse layer while that had no index */
	uint64 last_use;
	uint64 last_probe; /* the last use that was a probe while it was not loaded */
	dlist_node by_use;
} BfStoreEntry;

/* A call site or plan node. It must be zeroed, and last as long as its memory context. */
typedef struct BfStoreUser
{
	MemoryContext context;
	MemoryContextCallback on_reset; /* registered at first use */
	size_t reserved;
} BfStoreUser;

/* Pointers to entries and their bytes stay valid only while this stays the same. It is never 0. */
extern uint64 bf_store_epoch;

/* The value's id and its TOAST relation's, which lie side by side in the pointer. */
static pg_attribute_always_inline uint64
bf_toast_id(struct varlena *pointer)
{
	return bf_load64(VARDATA_EXTERNAL(pointer) + offsetof(struct varatt_external, va_valueid));
}

static inline bool
bf_same_varlena(const struct varlena *a, const struct varlena *b)
{
	return VARSIZE_ANY(a) == VARSIZE_ANY(b) && memcmp(a, b, VARSIZE_ANY(a)) == 0;
}

extern BfStoreUser *bf_new_store_user(MemoryContext context);

/* The user of a call site that keeps nothing else in fn_extra. */
static inline BfStoreUser *
bf_store_user_of_call(FunctionCallInfo fcinfo)
{
	if (fcinfo->flinfo->fn_extra == NULL)
		fcinfo->flinfo->fn_extra = bf_new_store_user(fcinfo->flinfo->fn_mcxt);
	return fcinfo->flinfo->fn_extra;
}

/* Measuring a plain value of up to this size takes little longer than finding its entry. */
#define BF_MAX_MEASURED_AGAIN 512

static inline bool
bf_is_worth_an_entry(struct varlena *value)
{
	return !bf_is_plain(value) || VARSIZE_ANY(value) > BF_MAX_MEASURED_AGAIN;
}

/* The budget in bytes. */
extern size_t bf_store_budget(void);

/* The entry for a value in one of the three forms above, or NULL. */
extern BfStoreEntry *bf_store_find(BfStoreUser *user, struct varlena *value);

/* The same, but adds a missing entry. `whole` is the detoasted value if at hand, else NULL. */
extern BfStoreEntry *bf_store_enter(BfStoreUser *user, struct varlena *value,
									struct varlena *whole);

/*
 * Loads a filter in TOAST, if that pays for about `probes` more keys and there is room, and a
 * compressed one in any case.
 */
extern void bf_store_prepare_probes(BfStoreEntry *entry, size_t probes);

/* Notes probes of a loaded filter whose sparse layer has no index, and builds one when it pays. */
extern void bf_store_count_sparse_probes(BfStoreEntry *entry, size_t probes);

/* Reads part of a filter that is not loaded. The bytes are valid until the next call. */
extern const uint8 *bf_store_read_slice(BfStoreEntry *entry, size_t offset, size_t size);

/* The entry of a plain value in memory, loaded with the very same bytes; NULL if it has no room. */
extern BfStoreEntry *bf_store_aligned_copy(BfStoreUser *user, struct varlena *value);

/*
 * Charges the budget for memory that the caller holds, at the expense of loaded filters. False if
 * it does not fit. The charge ends with bf_store_release, or with the user's memory context.
 */
extern bool bf_store_reserve(BfStoreUser *user, size_t size);
extern void bf_store_release(BfStoreUser *user);

#endif
