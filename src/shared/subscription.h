/*
 * Logical replication does not carry the adds to a shared filter, so a subscriber's copy must never
 * answer. While the subscription lasts, pg_subscription_rel shows that. For the time after it, the
 * table gets a mark: a trigger named BF_SUBSCRIPTION_MARK.
 *
 * A trigger serves well as a mark. It rolls back with the command that made it, pg_dump and
 * pg_upgrade keep it, and the owner can drop it and have the filter back as it was.
 */
#ifndef BF_SHARED_SUBSCRIPTION_H
#define BF_SHARED_SUBSCRIPTION_H

#include "common/compat.h"

#include "utils/rel.h"

#define BF_SUBSCRIPTION_MARK "bf_shared_subscribed"

/* Fails if the table is part of a subscription now. */
extern void bf_check_not_subscribed(Relation table);

/* Fails if the table has the mark. */
extern void bf_check_never_subscribed(Relation table);

/* Drops the mark, if the table has it. The caller holds an AccessExclusiveLock. */
extern void bf_drop_subscription_mark(Oid table_id);

#endif
