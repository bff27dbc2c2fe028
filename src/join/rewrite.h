/* Changes a finished plan according to the decisions that its survey holds. */
#ifndef BF_JOIN_REWRITE_H
#define BF_JOIN_REWRITE_H

#include "join/survey.h"

extern void bf_rewrite_plan(BfSurvey *survey);

#endif
