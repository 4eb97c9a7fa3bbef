// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl serve */
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <microhttpd.h>

#include "metrics/gzip.h"
#include "metrics/scrape.h"

#define DEFAULT_ADDRESS "127.0.0.1"
#define DEFAULT_PORT "9477"
#define MAX_CLIENTS 128U
#define CLIENT_TIMEOUT_S 30U

/* Takes over @body. */
static enum MHD_Result respond(struct MHD_Connection *client, unsigned int status, char *body)
{
	bool zipped = accepts_gzip(MHD_lookup_connection_value(client, MHD_HEADER_KIND,
							       MHD_HTTP_HEADER_ACCEPT_ENCODING));
	size_t size = strlen(body);
	struct MHD_Response *response;
	enum MHD_Result result;

	if (zipped)
		body = gzip(body, &size);
	response = must(MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE));
	if (zipped)
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
	MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(client, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *client, unsigned int status, const char *why)
{
	return respond(client, status, must(strdup(why)));
}

static enum MHD_Result send_metrics(struct MHD_Connection *client,
				    const struct selection *selection)
{
	struct scrape scrape;
	char *text = NULL;
	size_t size;
	FILE *out;
	bool cut;

	if (!take_scrape(selection, &scrape))
		return refuse(client, MHD_HTTP_INTERNAL_SERVER_ERROR,
			      "The pools cannot be read; the server's log says why.\n");

	out = must(open_memstream(&text, &size));
	print_scrape(out, &scrape);
	free_scrape(&scrape);
	cut = ferror(out);
	cut |= fclose(out) != 0;
	return respond(client, MHD_HTTP_OK, must(cut ? NULL : text));
}

static enum MHD_Result answer(void *selection, struct MHD_Connection *client, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(client, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.\n");
	if (strcmp(path, "/metrics") != 0)
		return refuse(client, MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n");
	return send_metrics(client, selection);
}

/* Returns a descriptor or -errno. Our own socket, because libmicrohttpd hides why a bind failed. */
static int listen_on(const struct addrinfo *where)
{
	int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int yes = 1, err;

	if (fd < 0)
		return -errno;
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) &&
	    !bind(fd, where->ai_addr, where->ai_addrlen) && !listen(fd, SOMAXCONN))
		return fd;

	err = -errno;
	close(fd);
	return err;
}

static int open_listener(const char *address, const char *port)
{
	static const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					       .ai_socktype = SOCK_STREAM };
	struct addrinfo *where;
	int fd;

	/* getaddrinfo() would wrap a larger number around. */
	if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
		usage_error("the port '%s' is not a number from 0 to 65535", port);
	if (getaddrinfo(address, port, &hints, &where))
		usage_error("'%s' is not an address such as 127.0.0.1, 0.0.0.0 or ::1", address);

	fd = listen_on(where);
	freeaddrinfo(where);
	if (fd < 0)
		say("cannot listen on %s port %s: %s", address, port, strerror(-fd));
	return fd;
}

static int run_server(int listener, const char *address, struct selection *selection)
{
	unsigned int clients = sysconf(_SC_OPEN_MAX) / 4;
	bool ipv6 = strchr(address, ':');
	struct MHD_Daemon *server;
	sigset_t stops;

	/* Before the server's thread exists, so that it inherits the mask. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stops, NULL);

	/* One thread, so one scrape at a time, however many clients ask. */
	server = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer,
				  selection, MHD_OPTION_LISTEN_SOCKET, listener,
				  MHD_OPTION_CONNECTION_LIMIT,
				  clients < MAX_CLIENTS ? clients : MAX_CLIENTS,
				  MHD_OPTION_CONNECTION_TIMEOUT, CLIENT_TIMEOUT_S, MHD_OPTION_END);
	if (!server) {
		say("cannot start the HTTP server: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	printf("http://%s%s%s:%u/metrics\n", ipv6 ? "[" : "", address, ipv6 ? "]" : "",
	       MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
	fflush(stdout);

	TEMP_FAILURE_RETRY(sigwaitinfo(&stops, NULL));
	MHD_stop_daemon(server);
	return EXIT_SUCCESS;
}

static int serve(int argc, char **argv)
{
	static const struct option options[] = {
		{ "address", required_argument, NULL, 'a' },
		{ "port", required_argument, NULL, 'p' },
		{ PER_LABEL_OPTION },
		{ HELP_OPTION },
		{},
	};
	const char *address = DEFAULT_ADDRESS, *port = DEFAULT_PORT;
	struct selection selection = {};
	int option, listener;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'l')
			selection.per_label = per_label_pattern();
		else if (option == 'a')
			address = optarg;
		else
			port = optarg;
	}
	selection.pools = optional_pattern(argc, argv);

	listener = open_listener(address, port);
	return listener < 0 ? EXIT_FAILURE : run_server(listener, address, &selection);
}

const struct command serve_command = {
	.name = "serve",
	.synopsis = "[--address IP] [--port N] [--per-label[=PATTERN]] [PATTERN]",
	.summary = "Offer the metrics over HTTP, read-only.",
	.help = "It prints its URL, and runs until SIGINT or SIGTERM. It asks for no password.\n"
		"\n"
		"  --address IP   by default " DEFAULT_ADDRESS
		"; 0.0.0.0 or :: lets other hosts in\n"
		"  --port N       by default " DEFAULT_PORT
		"; 0 takes any free one\n" PER_LABEL_HELP "\n"
		"Examples:\n"
		"  kpoolctl serve\n"
		"  kpoolctl serve --address 0.0.0.0 --port 9100\n"
		"  kpoolctl serve --per-label=ingest\n",
	.run = serve,
};
