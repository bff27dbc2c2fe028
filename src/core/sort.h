/* Sorts hashes, in a few passes if they are as even as hashes should be. */
#ifndef BF_CORE_SORT_H
#define BF_CORE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* `spare` has room for as many hashes. The top `alike_bits` bits, at most 32, are equal in all. */
extern void bf_sort_hashes(uint64_t *hashes, uint64_t *spare, size_t count, uint32_t alike_bits);

#endif
