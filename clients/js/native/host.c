/*
 * What the core asks of the program around it. The C library's malloc would be a sixth of the
 * module.
 *
 * Sizes are rounded up to one of eight classes a doubling, and a freed block waits for the next
 * request of its class. Blocks are never merged: src/core.ts retires an instance that has grown.
 */
#include <stdint.h>

#include "core/memory.h"

#define PAGE_SIZE 65536
#define CLASSES_A_DOUBLING 8
#define MIN_BLOCK 128 /* which keeps every class a multiple of the alignment */
#define MAX_REQUEST ((size_t) 1 << 31)

typedef struct Block
{
	_Alignas(16) struct Block *next_free;
	size_t size_class;
} Block;

extern char __heap_base; /* NOLINT: the linker's name for the end of static data */

static Block *free_blocks[32 * CLASSES_A_DOUBLING + 1];
static uint64_t used; /* bytes from __heap_base */

static Block *
new_block(uint64_t size)
{
	uint64_t start = (uintptr_t) &__heap_base + used;
	size_t pages = (size_t) ((start + size) / PAGE_SIZE) + 1;
	size_t present = __builtin_wasm_memory_size(0);

	if (pages > present && __builtin_wasm_memory_grow(0, pages - present) == SIZE_MAX)
		return NULL;
	used += size;
	return (Block *) (uintptr_t) start;
}

void *
bf_host_alloc(void *arena, size_t size)
{
	if (size > MAX_REQUEST)
		return NULL;

	size_t last_byte = (size + sizeof(Block) < MIN_BLOCK ? MIN_BLOCK : size + sizeof(Block)) - 1;
	int step_bits = 31 - __builtin_clz(last_byte / CLASSES_A_DOUBLING);
	size_t steps = (last_byte >> step_bits) + 1;
	size_t size_class = (size_t) step_bits * CLASSES_A_DOUBLING + steps;
	Block *block = free_blocks[size_class];

	if (block != NULL)
		free_blocks[size_class] = block->next_free;
	else if ((block = new_block((uint64_t) steps << step_bits)) == NULL)
		return NULL;
	block->size_class = size_class;
	return block + 1;
}

void
bf_host_free(void *allocation)
{
	Block *block = (Block *) allocation - 1;

	block->next_free = free_blocks[block->size_class];
	free_blocks[block->size_class] = block;
}

void
bf_host_poll(void)
{
}
