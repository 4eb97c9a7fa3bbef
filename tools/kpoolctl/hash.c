// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * kpoolctl hash. The work is in hash/, where a file passes through
 *
 *	walk -> feed -> jobs -> the pool -> jobs -> results
 *
 * all on the main thread; only the digest and the close happen elsewhere.
 */
#include <string.h>

#include "hash/run.h"
#include "words.h"

static enum kpool_engine parse_engine(const char *text)
{
	for (enum kpool_engine engine = 0; engine_name(engine); engine++)
		if (!strcasecmp(text, engine_name(engine)))
			return engine;
	usage_error("there is no engine '%s'; use auto, kernel or embedded", text);
}

static void parse_size(struct kpool_config *config, enum kpool_key key, const char *text)
{
	struct kpool_error why;

	if (kpool_config_parse(config, kpool_key_name(key), text, &why) < 0)
		usage_error("cannot use '%s': %s", text, why.text);
}

static void parse_pool_option(struct kpool_config *config, int option, const char *text)
{
	if (option == 'e')
		config->engine = parse_engine(text);
	else if (option == 'c')
		parse_size(config, KPOOL_KEY_CORE_SIZE, text);
	else if (option == 'm')
		parse_size(config, KPOOL_KEY_MAX_SIZE, text);
	else
		parse_size(config, KPOOL_KEY_QUEUE_CAPACITY, text);
}

static void parse_options(int argc, char **argv, struct hash_options *chosen)
{
	static const struct option options[] = {
		{ "sha512", no_argument, NULL, '5' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "pool", required_argument, NULL, 'p' },
		{ "engine", required_argument, NULL, 'e' },
		{ "core", required_argument, NULL, 'c' },
		{ "max", required_argument, NULL, 'm' },
		{ "queue", required_argument, NULL, 'q' },
		{ HELP_OPTION },
		{},
	};
	bool configured = false;
	struct kpool_error why;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == '5') {
			chosen->algorithm = KPOOL_SHA512;
		} else if (option == 'v') {
			chosen->verbose = true;
		} else if (option == 'p') {
			chosen->pool = optarg;
		} else {
			parse_pool_option(&chosen->config, option, optarg);
			configured = true;
		}
	}
	if (chosen->pool && configured)
		usage_error("--engine, --core, --max and --queue describe a new pool, not '%s'",
			    chosen->pool);
	if (kpool_config_check(&chosen->config, &why))
		usage_error("%s", why.text);
}

static int hash(int argc, char **argv)
{
	struct hash_options options = { .config = KPOOL_CONFIG_INIT, .algorithm = KPOOL_SHA256 };
	static char *const standard_input[] = { "-", NULL };

	parse_options(argc, argv, &options);
	return hash_paths(&options, optind < argc ? argv + optind : standard_input);
}

const struct command hash_command = {
	.name = "hash",
	.synopsis = "[OPTION...] [PATH...]",
	.summary = "Print what sha256sum prints, with the files hashed on a pool.",
	.help = "A directory stands for the regular files below it, in the byte order of their\n"
		"paths. With no PATH, or with -, the standard input is read.\n"
		"\n"
		"  --sha512       print what sha512sum prints\n"
		"  --verbose      tell what the pool does, on the standard error\n"
		"  --engine NAME  kernel, embedded, or auto: the kernel's if /dev/kpool opens\n"
		"  --core N       core size (default: the usable CPUs)\n"
		"  --max N        maximum size (default: the same)\n"
		"  --queue N      queue capacity (default: 4096)\n"
		"  --pool NAME    use this pool instead of creating one named 'hash'\n"
		"\n"
		"Examples:\n"
		"  kpoolctl hash /usr/include >headers.sha256\n"
		"  kpoolctl hash --verbose --core 16 /mnt/archive\n"
		"  kpoolctl hash --pool system --sha512 disk.img\n",
	.run = hash,
};
