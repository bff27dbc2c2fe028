/*
 * Reads a filter from standard input, and probes it for each argument.
 *
 *     psql -XAtc "SELECT bf_agg(email) FROM customers" | ./probe someone@example.com
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bloomfilter.h>

int
main(int argc, char **argv)
{
	char *line = NULL;
	size_t room = 0;
	ssize_t size = getline(&line, &room, stdin);
	bloomfilter_error error;
	bloomfilter *filter = bloomfilter_open(line, size > 0 ? (size_t) size : 0, &error);
	int answer = filter != NULL ? 0 : -1;

	free(line);
	for (int i = 1; i < argc && answer >= 0; i++)
	{
		answer = bloomfilter_contains_text(filter, argv[i], strlen(argv[i]), &error);
		if (answer >= 0)
			printf("%s: %s\n", argv[i], answer ? "may be present" : "absent");
	}
	if (answer < 0)
		(void) fprintf(stderr, "%s\n", error.message);
	bloomfilter_free(filter);
	return answer < 0;
}
