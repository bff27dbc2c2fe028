/*
 * Plans filters that Bloom Keys makes by scanning a table: for guards, and for targets that no hash
 * table can serve in time.
 */
#ifndef BF_JOIN_KEY_SCANS_H
#define BF_JOIN_KEY_SCANS_H

#include "join/transfers.h"

/* Decides for each transfer of the statement whether it gets a key scan, and adds its consumers. */
extern void bf_plan_key_scans(BfSurvey *survey, List *transfers);

#endif
