#include "core/text.h"

BfBytes
bf_trimmed(BfBytes text)
{
	while (text.size > 0 && bf_is_space(text.data[0]))
		bf_skip(&text, 1);
	while (text.size > 0 && bf_is_space(text.data[text.size - 1]))
		text.size--;
	return text;
}

bool
bf_take(BfBytes *text, const char *word)
{
	size_t size = 0;

	for (; word[size] != '\0'; size++)
	{
		if (size == text->size)
			return false;

		int given = text->data[size];

		if ((given >= 'A' && given <= 'Z' ? given - 'A' + 'a' : given) != word[size])
			return false;
	}
	bf_skip(text, size);
	return true;
}

bool
bf_is_word(BfBytes text, const char *word)
{
	text = bf_trimmed(text);
	return bf_take(&text, word) && text.size == 0;
}
