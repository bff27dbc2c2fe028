/*
 * Usage: clients CONNECTIONS CALLS BATCH FIRST_KEY bigint|text postgres QUERY
 *        clients CONNECTIONS CALLS BATCH FIRST_KEY bigint|text SOCKET COMMAND FILTER
 *
 * Sends the same keys to PostgreSQL or to Redis, from one thread, with one call under way on each
 * connection. Both get keys in binary, and no answer is parsed further than to count its trues.
 * Prints the seconds taken and that count. A BATCH of 0 sends single keys rather than arrays.
 */
#include <endian.h>
#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include <libpq-fe.h>

#define MAX_CONNECTIONS 64
#define MAX_BATCH 10000
#define TEXT_KEY_SIZE 32

enum
{
	TYPE_BIGINT = 20,
	TYPE_TEXT = 25,
	TYPE_TEXT_ARRAY = 1009,
	TYPE_BIGINT_ARRAY = 1016,
};

/* Dimensions, flags, element type, length and lower bound. */
#define ARRAY_HEADER_SIZE 20

typedef struct Load
{
	int batch;
	bool text_keys;
	uint64_t next_key;
	const char *redis_command; /* NULL for PostgreSQL */
	const char *redis_filter;
	uint64_t trues;
} Load;

typedef struct Connection
{
	int socket;
	PGconn *postgres;
	size_t awaited; /* bytes of Redis's reply */
} Connection;

static char message[(size_t) MAX_BATCH * (TEXT_KEY_SIZE + 8) + 1024];

static char *
put(char *at, const void *bytes, size_t size)
{
	return (char *) memcpy(at, bytes, size) + size;
}

static char *
put_int32(char *at, uint32_t value)
{
	value = htobe32(value);
	return put(at, &value, sizeof(value));
}

static char *
put_key(Load *load, char *at)
{
	uint64_t number = htobe64(load->next_key++);

	if (!load->text_keys)
		return put(at, &number, sizeof(number));

	/* Each byte of these two words is a letter that spells four bits of the number. */
	uint64_t letters[] = {(number & 0x0f0f0f0f0f0f0f0f) + 0x6161616161616161,
						  (number >> 4 & 0x0f0f0f0f0f0f0f0f) + 0x6161616161616161};

	return put(put(at, "www.example.com/", 16), letters, sizeof(letters));
}

static void
send_to_postgres(Load *load, Connection *connection)
{
	char *at = message;

	if (load->batch == 0)
		at = put_key(load, at);
	else
	{
		at = put_int32(put_int32(put_int32(at, 1), 0), load->text_keys ? TYPE_TEXT : TYPE_BIGINT);
		at = put_int32(put_int32(at, load->batch), 1);
		for (int i = 0; i < load->batch; i++)
			at = put_key(load, put_int32(at, load->text_keys ? TEXT_KEY_SIZE : 8));
	}

	const char *value = message;
	int size = (int) (at - message);
	int binary = 1;

	if (!PQsendQueryPrepared(connection->postgres, "", 1, &value, &size, &binary, binary))
		errx(1, "%s", PQerrorMessage(connection->postgres));
}

/* True when the call has finished. */
static bool
receive_from_postgres(Load *load, Connection *connection)
{
	if (!PQconsumeInput(connection->postgres))
		errx(1, "%s", PQerrorMessage(connection->postgres));
	while (!PQisBusy(connection->postgres))
	{
		PGresult *result = PQgetResult(connection->postgres);

		if (result == NULL)
			return true;
		if (PQresultStatus(result) != PGRES_TUPLES_OK)
			errx(1, "%s", PQresultErrorMessage(result));

		const char *answer = PQgetvalue(result, 0, 0);

		if (load->batch == 0)
			load->trues += answer[0] == 1;
		for (int i = 0; i < load->batch; i++)
			load->trues += answer[ARRAY_HEADER_SIZE + 5 * i + 4] == 1;
		PQclear(result);
	}
	return false;
}

static void
send_to_redis(Load *load, Connection *connection)
{
	int keys = load->batch > 0 ? load->batch : 1;
	char *at = message + snprintf(message, 1024, "*%d\r\n$%zu\r\n%s\r\n$%zu\r\n%s\r\n", keys + 2,
								  strlen(load->redis_command), load->redis_command,
								  strlen(load->redis_filter), load->redis_filter);

	for (int i = 0; i < keys; i++)
	{
		at = load->text_keys ? put(at, "$32\r\n", 5) : put(at, "$8\r\n", 4);
		at = put(put_key(load, at), "\r\n", 2);
	}
	if (write(connection->socket, message, at - message) != at - message)
		err(1, "write");

	/* Each answer is ":0\r\n" or ":1\r\n". */
	connection->awaited =
		(size_t) 4 * keys + (load->batch > 0 ? snprintf(NULL, 0, "*%d\r\n", keys) : 0);
}

static bool
receive_from_redis(Load *load, Connection *connection)
{
	ssize_t size = read(connection->socket, message, connection->awaited);
	size_t answer_bytes = (size_t) 4 * (load->batch > 0 ? load->batch : 1);

	if (size <= 0 || memchr(message, '-', size) != NULL)
		errx(1, "Redis failed: %.*s", (int) (size > 0 ? size : 0), message);
	for (ssize_t i = 0; i < size; i++, connection->awaited--)
		load->trues += message[i] == '1' && connection->awaited <= answer_bytes;
	return connection->awaited == 0;
}

static Connection
connect_to_postgres(const Load *load, const char *query)
{
	PGconn *postgres = PQconnectdb("");
	Oid single = load->text_keys ? TYPE_TEXT : TYPE_BIGINT;
	Oid array = load->text_keys ? TYPE_TEXT_ARRAY : TYPE_BIGINT_ARRAY;
	PGresult *prepared = PQprepare(postgres, "", query, 1, load->batch > 0 ? &array : &single);

	if (PQresultStatus(prepared) != PGRES_COMMAND_OK)
		errx(1, "%s", PQerrorMessage(postgres));
	PQclear(prepared);
	return (Connection){.socket = PQsocket(postgres), .postgres = postgres};
}

static Connection
connect_to_redis(const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	Connection connection = {.socket = socket(AF_UNIX, SOCK_STREAM, 0)};

	(void) snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (connect(connection.socket, (struct sockaddr *) &address, sizeof(address)) != 0)
		err(1, "%s", path);
	return connection;
}

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

static void
run(Load *load, Connection *connections, int count, long calls)
{
	bool is_redis = load->redis_command != NULL;
	void (*send_call)(Load *, Connection *) = is_redis ? send_to_redis : send_to_postgres;
	bool (*receive)(Load *, Connection *) = is_redis ? receive_from_redis : receive_from_postgres;
	struct pollfd sockets[MAX_CONNECTIONS];
	long sent = 0;

	for (int i = 0; i < count; i++, sent++)
	{
		sockets[i] = (struct pollfd){.fd = connections[i].socket, .events = POLLIN};
		send_call(load, &connections[i]);
	}
	for (long finished = 0; finished < calls;)
	{
		if (poll(sockets, count, -1) < 0)
			err(1, "poll");
		for (int i = 0; i < count; i++)
		{
			if (sockets[i].revents == 0 || !receive(load, &connections[i]))
				continue;
			finished++;
			if (sent++ < calls)
				send_call(load, &connections[i]);
		}
	}
}

int
main(int argc, char **argv)
{
	if (argc != 8 && argc != 9)
		errx(2, "see the top of clients.c for the arguments");

	int count = (int) strtol(argv[1], NULL, 10);
	long calls = strtol(argv[2], NULL, 10);
	Load load = {
		.batch = (int) strtol(argv[3], NULL, 10),
		.next_key = strtoull(argv[4], NULL, 10),
		.text_keys = strcmp(argv[5], "text") == 0,
		.redis_command = argc == 9 ? argv[7] : NULL,
		.redis_filter = argv[8],
	};
	Connection connections[MAX_CONNECTIONS];

	if (count < 1 || count > MAX_CONNECTIONS || calls < count || load.batch < 0 ||
		load.batch > MAX_BATCH)
		errx(2, "an argument is out of range");
	for (int i = 0; i < count; i++)
		connections[i] =
			argc == 9 ? connect_to_redis(argv[6]) : connect_to_postgres(&load, argv[7]);

	double start = now();

	run(&load, connections, count, calls);
	printf("%.6f %llu\n", now() - start, (unsigned long long) load.trues);
	for (int i = 0; i < count; i++)
		PQfinish(connections[i].postgres);
	return 0;
}
