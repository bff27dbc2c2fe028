/* Takes digits from the front of text, as core/text.h takes words. */
#ifndef BF_BINDING_DIGITS_H
#define BF_BINDING_DIGITS_H

#include "core/text.h"

/* Takes any number of decimal digits. */
extern BfBytes bf_take_digits(BfBytes *text);

#endif
