#include "binding/draft.h"

#include "binding/failure.h"
#include "core/hash.h"

void
bf_draft_init(BfDraft *draft)
{
	*draft = (BfDraft){.request = bf_default_request()};
}

bool
bf_draft_set(BfDraft *draft, BfSetting setting, BfArgument argument)
{
	BfSettings *settings = bf_draft_settings(draft);

	if (setting == BF_SET_KEY_TYPE)
	{
		if (!bf_parse_key_type(argument.bytes, &draft->key_type))
			return false;
		argument.bytes = bf_key_type_bytes(&draft->key_type);
	}
	if (!bf_check_setting(bf_request_set(&draft->request, setting, argument), settings, argument))
		return false;
	if (setting == BF_SET_HASH_KEY)
		settings->hash_key.data = memcpy(draft->hash_key, argument.bytes.data, argument.bytes.size);
	return true;
}

bool
bf_draft_start(BfDraft *draft)
{
	BfFilter empty = bf_empty_filter(bf_draft_settings(draft), NULL);

	if (!bf_check_setting(bf_request_check(&draft->request), &empty.settings, (BfArgument){0}))
		return false;
	bf_builder_start(&draft->builder, &empty, BF_NO_QUOTA);
	return true;
}

bool
bf_draft_resume(BfDraft *draft, const BfFilter *filter)
{
	BfSettings *settings = bf_draft_settings(draft);
	BfFilter copy;

	*settings = filter->settings;
	draft->key_type.size = settings->key_type.size;
	settings->key_type.data =
		memcpy(draft->key_type.codes, settings->key_type.data, settings->key_type.size);
	settings->hash_key.data =
		memcpy(draft->hash_key, settings->hash_key.data, settings->hash_key.size);
	if (!bf_check_status(bf_filter_borrow(filter, NULL, &copy)))
		return false;
	copy.settings = *settings;
	bf_builder_start(&draft->builder, &copy, BF_NO_QUOTA);
	return bf_check_status(bf_own_all_layers(&draft->builder.filter));
}

void
bf_draft_meet_key(BfDraft *draft, const BfEncoder *encoder)
{
	if (draft->key_type.size > 0)
		return;
	draft->key_type = encoder->inferred;
	bf_draft_settings(draft)->key_type = bf_key_type_bytes(&draft->key_type);
	draft->builder.filter.settings.key_type = bf_key_type_bytes(&draft->key_type);
}

static bool
flush(BfDraft *draft)
{
	size_t count = draft->staged_count;

	draft->staged_count = 0;
	return count == 0 || bf_check_status(bf_builder_add(&draft->builder, draft->staged, count));
}

bool
bf_draft_add_hash(BfDraft *draft, uint64_t hash)
{
	draft->staged[draft->staged_count++] = hash;
	return draft->staged_count < BF_BATCH || flush(draft);
}

bool
bf_draft_finish(BfDraft *draft)
{
	bf_filter_clear(&draft->result);
	return flush(draft) &&
		   bf_check_status(bf_builder_finish(&draft->builder, NULL, &draft->result));
}

void
bf_draft_release(BfDraft *draft)
{
	bf_filter_clear(&draft->result);
	bf_builder_clear(&draft->builder);
}

bool
bf_checked_shard(uint64_t hash, double shards, uint32_t *shard)
{
	if (!bf_is_count(shards, INT32_MAX))
		return bf_refuse_count("the number of shards", INT32_MAX);
	*shard = bf_shard_of(hash, (uint32_t) shards);
	return true;
}
