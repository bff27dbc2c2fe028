#include "functions/filter_store.h"

#include <limits.h>

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "core/format.h"
#include "core/memory.h"
#include "common/errors.h"
#include "common/guc.h"

/* Reading one chunk takes about as long as loading this many bytes. */
#define SLICE_COST ((size_t) 8 << 10)

/* Entries that are not loaded may take the budget divided by this. */
#define UNLOADED_PARTS 8

#define MIN_PROBES_FOR_INDEX 64

typedef enum Form
{
	IN_TOAST,
	COMPRESSED_IN_MEMORY,
	PLAIN_IN_MEMORY,
} Form;

typedef struct Slot
{
	BfStoreKey key;
	BfStoreEntry *entry;
	char status;
} Slot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE BfStoreKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) murmurhash32((uint32) (key).id ^ murmurhash32((key).id >> 32))
#define SH_EQUAL(table, a, b) ((a).id == (b).id && (a).size == (b).size && (a).form == (b).form)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Entries, the most recently used first, and the memory that they hold. */
typedef struct Queue
{
	dlist_head entries;
	size_t bytes;
} Queue;

typedef struct Store
{
	MemoryContext context;
	MemoryContextCallback on_reset;
	slots_hash *slots;
	Queue loaded;
	Queue unloaded;
	uint64 clock; /* counts uses */
	uint64 idle_at; /* when it last had no user */
} Store;

uint64 bf_store_epoch = 1;

static Store *store; /* NULL until it is needed */

/* These outlast the store, as a user's memory context can outlast a transaction. */
static int user_count;
static size_t reserved_bytes;

BfStoreUser *
bf_new_store_user(MemoryContext context)
{
	BfStoreUser *user = MemoryContextAllocZero(context, sizeof(BfStoreUser));

	user->context = context;
	return user;
}

size_t
bf_store_budget(void)
{
	return (size_t) bf_cache_kilobytes << 10;
}

/* Loading a filter takes about as long as reading it in this many slices. */
static size_t
slices_worth_a_load(size_t size)
{
	return size / SLICE_COST;
}

static void
forget_store(void *unused)
{
	store = NULL;
	bf_store_epoch++;
}

static Queue *
queue_of(const BfStoreEntry *entry)
{
	return entry->bytes != NULL ? &store->loaded : &store->unloaded;
}

static size_t
footprint(const BfStoreEntry *entry)
{
	const BfLayer *sparse = bf_sparse_layer(&entry->filter);

	return (sparse != NULL && sparse->index != NULL ? bf_sparse_index_size(sparse) : 0) +
		   sizeof(BfStoreEntry) + sizeof(Slot) + entry->header.size +
		   entry->filter.layer_count * sizeof(BfLayer) +
		   (entry->datum != NULL ? VARSIZE_ANY(entry->datum) : 0) +
		   (entry->bytes != NULL ? entry->size : 0);
}

static void
enqueue(BfStoreEntry *entry)
{
	dlist_push_head(&queue_of(entry)->entries, &entry->by_use);
	queue_of(entry)->bytes += footprint(entry);
}

static void
dequeue(BfStoreEntry *entry)
{
	Assert(queue_of(entry)->bytes >= footprint(entry));
	dlist_delete(&entry->by_use);
	queue_of(entry)->bytes -= footprint(entry);
}

static BfStoreEntry *
least_recent(Queue *queue)
{
	return dlist_tail_element(BfStoreEntry, by_use, &queue->entries);
}

static void
unload(BfStoreEntry *entry)
{
	Assert(entry->bytes != NULL);
	dequeue(entry);
	pfree(entry->allocation);
	entry->bytes = entry->allocation = NULL;
	entry->slices_read = entry->sparse_probes = 0;
	for (uint32 i = 0; i < entry->filter.layer_count; i++)
	{
		BfLayer *layer = &entry->filter.layers[i];

		bf_release(layer->index);
		layer->index = NULL;
		layer->data = NULL;
	}
	enqueue(entry);
	bf_store_epoch++;
}

static void
remove_entry(BfStoreEntry *entry)
{
	dequeue(entry);
	slots_delete(store->slots, entry->key);
	bf_filter_clear(&entry->filter);
	bf_release(entry->allocation);
	bf_release(entry->datum);
	pfree((void *) entry->header.data);
	pfree(entry);
	bf_store_epoch++;
}

/* Headers are evicted last, since they save the most reading for their size. */
static void
shrink_to_work_mem(void)
{
	size_t limit = Min((size_t) work_mem << 10, bf_store_budget());

	while (store->loaded.bytes + store->unloaded.bytes > limit)
	{
		if (dlist_is_empty(&store->loaded.entries))
			remove_entry(least_recent(&store->unloaded));
		else
			unload(least_recent(&store->loaded));
	}
	store->idle_at = store->clock;
}

static void
remove_user(void *user)
{
	Assert(user_count > 0);
	bf_store_release(user);
	if (--user_count == 0 && store != NULL)
		shrink_to_work_mem();
	Assert(user_count > 0 || reserved_bytes == 0);
}

static void
attach(BfStoreUser *user)
{
	if (unlikely(user->on_reset.func == NULL))
	{
		user->on_reset = (MemoryContextCallback){.func = remove_user, .arg = user};
		MemoryContextRegisterResetCallback(user->context, &user->on_reset);
		user_count++;
	}
	if (likely(store != NULL))
		return;

	MemoryContext context =
		AllocSetContextCreate(TopTransactionContext, "bloomfilter cache", ALLOCSET_DEFAULT_SIZES);
	Store *created = MemoryContextAllocZero(context, sizeof(Store));

	created->context = context;
	created->slots = slots_create(context, 8, NULL);
	dlist_init(&created->loaded.entries);
	dlist_init(&created->unloaded.entries);
	created->on_reset.func = forget_store;
	MemoryContextRegisterResetCallback(context, &created->on_reset);
	store = created;
}

static bool
has_room(size_t size)
{
	return store->loaded.bytes + store->unloaded.bytes + reserved_bytes + size <= bf_store_budget();
}

/*
 * Unloads filters that have not been used since the time `since`. If `insists`, it then unloads
 * others too, the most recently used first, since a rescan will come back to those last.
 */
static bool
make_room(size_t size, uint64 since, bool insists)
{
	while (!has_room(size) && !dlist_is_empty(&store->loaded.entries))
	{
		if (least_recent(&store->loaded)->last_use < since)
			unload(least_recent(&store->loaded));
		else if (insists)
			unload(dlist_head_element(BfStoreEntry, by_use, &store->loaded.entries));
		else
			break;
	}

	/* One filter is allowed whatever its size. */
	return has_room(size) || dlist_is_empty(&store->loaded.entries);
}

/* Puts the first layer at the start of a cache line. `from` is NULL to read the entry's datum. */
static void
load(BfStoreEntry *entry, const uint8 *from)
{
	size_t lead = PG_CACHE_LINE_SIZE - (VARHDRSZ + entry->header.size) % PG_CACHE_LINE_SIZE;
	void *allocation;
	uint8 *bytes = bf_alloc_table(store->context, lead + VARHDRSZ + entry->size, &allocation);

	Assert(entry->bytes == NULL);
	bytes += lead + VARHDRSZ;
	PG_TRY();
	{
		if (from != NULL)
			bf_copy(bytes, from, entry->size);
		else
			bf_detoast_into(entry->datum, bytes);
	}
	PG_CATCH();
	{
		pfree(allocation);
		PG_RE_THROW();
	}
	PG_END_TRY();
	dequeue(entry);
	entry->bytes = bytes;
	entry->allocation = allocation;
	bf_attach(&entry->filter, bytes);
	enqueue(entry);
}

static bool
is_read_whole(struct varlena *value)
{
	struct varatt_external external;

	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return true;
	VARATT_EXTERNAL_GET_POINTER(external, value);
	return VARATT_EXTERNAL_IS_COMPRESSED(external) ||
		   (size_t) external.va_rawsize - VARHDRSZ <= 2 * SLICE_COST;
}

static BfStoreKey
key_of(struct varlena *value)
{
	uint32 size = VARSIZE_ANY(value);

	if (VARATT_IS_EXTERNAL_ONDISK(value))
		return (BfStoreKey){bf_toast_id(value), size, IN_TOAST};
	Assert(!VARATT_IS_EXTERNAL(value) && size >= 8);

	/* A value ends with its checksum, which compression leaves much as it is. */
	return (BfStoreKey){bf_load64((const uint8 *) value + size - 8), size,
						VARATT_IS_COMPRESSED(value) ? COMPRESSED_IN_MEMORY : PLAIN_IN_MEMORY};
}

/* Keys of values in memory can collide. */
static bool
is_entry_of(const BfStoreEntry *entry, struct varlena *value)
{
	if (entry->key.form == IN_TOAST)
		return true;
	if (entry->key.form == COMPRESSED_IN_MEMORY)
		return bf_same_varlena(entry->datum, value);
	return entry->size == VARSIZE_ANY_EXHDR(value) &&
		   memcmp(entry->header.data, VARDATA_ANY(value), entry->header.size) == 0;
}

BfStoreEntry *
bf_store_find(BfStoreUser *user, struct varlena *value)
{
	attach(user);

	Slot *slot = slots_lookup(store->slots, key_of(value));

	if (slot == NULL)
		return NULL;

	BfStoreEntry *entry = slot->entry;

	if (!is_entry_of(entry, value))
	{
		remove_entry(entry);
		return NULL;
	}

	/* Many queries of one probe each must not add up to a load that none of them can keep. */
	if (entry->last_use <= store->idle_at && entry->size > (size_t) work_mem << 10)
		entry->slices_read = 0;
	entry->last_use = ++store->clock;
	dlist_move_head(&queue_of(entry)->entries, &entry->by_use);
	return entry;
}

/* The start of a filter in TOAST, up to the end of its header or further. */
static struct varlena *
fetch_header(struct varlena *pointer)
{
	struct varlena *prefix = detoast_attr_slice(pointer, 0, TOAST_MAX_CHUNK_SIZE);
	size_t header_size = bf_header_size((const uint8 *) VARDATA(prefix));

	if (header_size <= TOAST_MAX_CHUNK_SIZE)
		return prefix;
	pfree(prefix);
	return detoast_attr_slice(pointer, 0, (int32) header_size);
}

static BfStoreEntry *
add_entry(struct varlena *value, BfBytes prefix)
{
	BfStoreEntry parsed = {.key = key_of(value),
						   .size = toast_raw_datum_size(PointerGetDatum(value)) - VARHDRSZ};
	bool found;

	while (store->unloaded.bytes > bf_store_budget() / UNLOADED_PARTS)
		remove_entry(least_recent(&store->unloaded));
	parsed.header = bf_parse_header(prefix, parsed.size, store->context, &parsed.filter);
	if (parsed.key.form != PLAIN_IN_MEMORY)
		parsed.datum =
			memcpy(MemoryContextAlloc(store->context, parsed.key.size), value, parsed.key.size);
	parsed.last_use = ++store->clock;

	BfStoreEntry *entry = MemoryContextAlloc(store->context, sizeof(BfStoreEntry));

	*entry = parsed;
	slots_insert(store->slots, entry->key, &found)->entry = entry;
	Assert(!found);
	enqueue(entry);
	return entry;
}

BfStoreEntry *
bf_store_enter(BfStoreUser *user, struct varlena *value, struct varlena *whole)
{
	BfStoreEntry *entry = bf_store_find(user, value);

	if (whole != NULL)
	{
		if (entry == NULL)
			entry = add_entry(value, bf_varlena_bytes(whole));

		/* It has been read once, so it has paid for a load already. */
		entry->slices_read = slices_worth_a_load(entry->size);
		return entry;
	}
	if (entry != NULL)
		return entry;
	Assert(key_of(value).form != PLAIN_IN_MEMORY);

	struct varlena *prefix = is_read_whole(value) ? detoast_attr(value) : fetch_header(value);

	entry = add_entry(value, bf_varlena_bytes(prefix));
	if (is_read_whole(value))
	{
		make_room(entry->size, 0, true);
		load(entry, (const uint8 *) VARDATA(prefix));
	}
	pfree(prefix);
	return entry;
}

void
bf_store_prepare_probes(BfStoreEntry *entry, size_t probes)
{
	Assert(entry->datum != NULL);
	if (entry->bytes != NULL)
		return;

	size_t price = slices_worth_a_load(entry->size);
	bool insists = probes >= price || is_read_whole(entry->datum);
	uint64 previous_probe = entry->last_probe;

	entry->last_probe = entry->last_use;
	if ((insists || probes + entry->slices_read >= price) &&
		make_room(entry->size, previous_probe, insists))
		load(entry, NULL);
	else if (!has_room(entry->size))
	{
		/* Callers that hold on to an entry must find it again, or it would seem to be idle. */
		bf_store_epoch++;
	}
}

void
bf_store_count_sparse_probes(BfStoreEntry *entry, size_t probes)
{
	BfLayer *sparse = bf_sparse_layer(&entry->filter);
	BfLayer indexed = *sparse;

	Assert(entry->bytes != NULL && sparse->index == NULL);
	entry->sparse_probes += probes;
	if (entry->sparse_probes < sparse->hash_count / 4 + MIN_PROBES_FOR_INDEX)
		return;

	/* As with filters, the only one is allowed whatever its size. */
	if (!has_room(bf_sparse_index_size(sparse)) && store->loaded.bytes > footprint(entry))
		return;
	bf_check(bf_index_sparse_layer(&indexed, store->context), &entry->filter);
	dequeue(entry);
	sparse->index = indexed.index;
	enqueue(entry);
}

const uint8 *
bf_store_read_slice(BfStoreEntry *entry, size_t offset, size_t size)
{
	static uint8 slice_copy[BF_MAX_SOURCE_READ];

	Assert(entry->key.form == IN_TOAST && entry->bytes == NULL && offset + size <= entry->size);

	struct varlena *slice = detoast_attr_slice(entry->datum, (int32) offset, (int32) size);

	if (VARSIZE(slice) - VARHDRSZ != size || size > sizeof(slice_copy))
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("could not read %zu bytes at offset %zu of a stored bloomfilter", size, offset));
	memcpy(slice_copy, VARDATA(slice), size);
	pfree(slice);
	entry->slices_read++;
	return slice_copy;
}

BfStoreEntry *
bf_store_aligned_copy(BfStoreUser *user, struct varlena *value)
{
	BfStoreEntry *entry = bf_store_enter(user, value, value);
	BfBytes bytes = bf_varlena_bytes(value);

	Assert(entry->key.form == PLAIN_IN_MEMORY);
	if (entry->bytes != NULL)
		return memcmp(entry->bytes, bytes.data, bytes.size) == 0 ? entry : NULL;

	/* The value can be probed where it lies, so its copy displaces only other such copies. */
	while (!has_room(entry->size))
	{
		if (dlist_is_empty(&store->loaded.entries) ||
			least_recent(&store->loaded)->key.form != PLAIN_IN_MEMORY)
			return NULL;
		unload(least_recent(&store->loaded));
	}
	load(entry, bytes.data);
	return entry;
}

bool
bf_store_reserve(BfStoreUser *user, size_t size)
{
	attach(user);

	/* As with filters, one is allowed whatever its size. */
	if (reserved_bytes > 0 && reserved_bytes + size > bf_store_budget())
		return false;
	make_room(size, PG_UINT64_MAX, true);
	user->reserved += size;
	reserved_bytes += size;
	return true;
}

void
bf_store_release(BfStoreUser *user)
{
	Assert(reserved_bytes >= user->reserved);
	reserved_bytes -= user->reserved;
	user->reserved = 0;
}
