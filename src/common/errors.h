/* The core's statuses as server errors. None of them shows a hash key. */
#ifndef BF_COMMON_ERRORS_H
#define BF_COMMON_ERRORS_H

#include "common/compat.h"

#include "nodes/nodes.h"

#include "core/filter.h"

/* Raises an error unless `status` is BF_OK. `filter` is the one that was being built. */
extern void bf_check(BfStatus status, BfFilter *filter);

/* The same for a status about two filters. `action` is the verb. */
extern void bf_check_pair(BfStatus status, const char *action, BfFilter *left, BfFilter *right);

extern void bf_refuse_varying_settings(const char *aggregate);

/* For a count of keys that was asked of an intersection. */
extern void bf_refuse_intersection(void);

/* Reports an invalid value: softly, if `context` is an ErrorSaveContext. */
extern void bf_report_invalid(BfStatus status, BfBytes value, int sqlstate, Node *context);

/* The SQL name of a stored key type, in the current memory context. */
extern const char *bf_key_type_name(const uint8 *key_type);

/* A capacity that covers this estimate of keys, as a round number. */
extern double bf_suggested_capacity(double keys);

#endif
