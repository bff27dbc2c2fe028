#include "core/kernels/kernels.h"

const BfKernels *const bf_all_kernels[] = {
#ifdef BF_X86_KERNELS
	&bf_avx512_kernels, &bf_avx2_kernels,
#endif
#ifdef BF_NEON_KERNELS
	&bf_neon_kernels,
#endif
	&bf_scalar_kernels, NULL,
};

const BfKernels *bf_kernels = &bf_scalar_kernels;

void
bf_choose_kernels(void)
{
	for (const BfKernels *const *candidate = bf_all_kernels; *candidate != NULL; candidate++)
	{
		if ((*candidate)->runs_here == NULL || (*candidate)->runs_here())
		{
			bf_kernels = *candidate;
			return;
		}
	}
}
