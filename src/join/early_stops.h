/*
 * A node that drops a row reads on to the next. Where the server's plan would have stopped, that
 * evaluates conditions on rows that it never does, which could raise an error.
 *
 * ExecHashJoin may fetch one outer row before it builds its hash table, and if the table is then
 * empty, it fetches no other. So if anything on that side can fail, the consumers there let all
 * rows pass until the join has its table.
 */
#ifndef BF_JOIN_EARLY_STOPS_H
#define BF_JOIN_EARLY_STOPS_H

#include "join/join_keys.h"

#include "executor/executor.h"

/* Must a consumer on this side wait until the join has built its hash table? */
extern bool bf_must_await_hash_table(const BfNode *join, BfJoinSide side);

/* Is this side read only as far as its first match, and could a later row raise an error? */
extern bool bf_may_fail_past_match(const BfNode *join, BfJoinSide side);

/* A node cannot see its parents. This has the top node put in the end's `tree_parameter`. */
extern void bf_ask_for_plan_tree(EState *estate, const BfFilterEnd *end);

/* For ExecutorStart_hook: with NULL before the plan's nodes are initialized, and again after. */
extern void bf_publish_plan_tree(QueryDesc *query);

/* Have all of `end->awaited_joins` built their tables? `joins` caches their nodes. */
extern bool bf_have_hash_tables(EState *estate, const BfFilterEnd *end, List **joins);

#endif
