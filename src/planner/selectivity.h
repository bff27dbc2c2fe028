/* Estimates the fraction of rows that pass a probe, from what is known of its filter. */
#ifndef BF_PLANNER_SELECTIVITY_H
#define BF_PLANNER_SELECTIVITY_H

#include "planner/calls.h"

/* `var_relid` is as for clause_selectivity. */
extern Selectivity bf_probe_selectivity(PlannerInfo *root, const BfProbeCall *call, int var_relid);

#endif
