/* The encoding of jsonb keys. */
#ifndef BF_KEYS_KEY_JSONB_H
#define BF_KEYS_KEY_JSONB_H

#include "keys/key_primitives.h"

/* The result is allocated in the current memory context. */
extern BfBytes bf_encode_jsonb(Datum value);

#endif
