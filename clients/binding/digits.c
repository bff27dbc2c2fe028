#include "binding/digits.h"

BfBytes
bf_take_digits(BfBytes *text)
{
	BfBytes digits = {text->data, 0};

	while (digits.size < text->size && text->data[digits.size] >= '0' &&
		   text->data[digits.size] <= '9')
		digits.size++;
	bf_skip(text, digits.size);
	return digits;
}
