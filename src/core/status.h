/* How a core call can fail. The server and each client have their own message for each. */
#ifndef BF_CORE_STATUS_H
#define BF_CORE_STATUS_H

typedef enum BfStatus
{
	BF_OK,
	BF_NO_MEMORY,
	BF_TOO_LARGE, /* the value would pass BF_MAX_BYTES */
	BF_TOO_MANY_LAYERS, /* ... or BF_MAX_LAYERS */
	BF_TOO_MANY_KEYS, /* more than BF_MAX_COLLECTED distinct keys, and no capacity */
	BF_FULL, /* on_full is "error" */
	BF_CROWDED, /* the keys collide so much more than chance that the rate cannot hold */
	BF_OVER_MAX_FPR, /* of a union */
	BF_UNLIKE_KINDS,
	BF_UNLIKE_KEY_TYPES,
	BF_UNLIKE_HASH_KEYS,
	BF_UNLIKE_SHAPES,

	/* Bytes that are not a filter. */
	BF_BAD_MAGIC,
	BF_BAD_VERSION,
	BF_BAD_LENGTH,
	BF_BAD_CHECKSUM,
	BF_BAD_KIND,
	BF_BAD_SETTINGS,
	BF_BAD_KEY_TYPE,
	BF_BAD_LAYER,
	BF_BAD_SPARSE_LAYER,
	BF_BAD_FLAGS, /* or a format version other than the one that the contents call for */

	/* Patches that cannot be applied. */
	BF_NOT_A_PATCH,
	BF_BAD_PATCH_VERSION,
	BF_DAMAGED_PATCH,
	BF_PATCH_FOR_OTHER_VALUE,

	/* Estimates that would not be sound. */
	BF_IS_INTERSECTION,
	BF_TOO_FULL_TO_ESTIMATE,

	/* Settings that a user asked for, and cannot have. */
	BF_CAPACITY_TOO_LOW,
	BF_CAPACITY_TOO_HIGH,
	BF_FPR_OUT_OF_RANGE,
	BF_UNKNOWN_KIND,
	BF_UNKNOWN_ON_FULL,
	BF_HASH_KEY_OUT_OF_RANGE, /* its size */
	BF_BITS_OUT_OF_RANGE,
	BF_BITS_WITH_CAPACITY,
	BF_HASHES_OUT_OF_RANGE,
	BF_HASHES_WITHOUT_BITS,
	BF_IMPOSSIBLE_SHAPE, /* for the kind */

	/* What a kind cannot do. */
	BF_CANNOT_ADD,
	BF_CANNOT_COUNT, /* nor remove */
	BF_CANNOT_INTERSECT,
	BF_CANNOT_ESTIMATE_OVERLAP,
	BF_CANNOT_SATURATE,
	BF_TOO_MANY_COPIES, /* of one key, or of keys that share their slots */
} BfStatus;

/* Returns from the calling function unless `call` succeeds. */
#define BF_TRY(call) \
	do \
	{ \
		BfStatus status_ = (call); \
		if (status_ != BF_OK) \
			return status_; \
	} while (0)

#endif
