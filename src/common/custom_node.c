#include "common/custom_node.h"

CustomScanState *
bf_new_node_state(Size size, const CustomExecMethods *methods)
{
	CustomScanState *state = (CustomScanState *) newNode(size, T_CustomScanState);

	state->methods = methods;
	return state;
}
