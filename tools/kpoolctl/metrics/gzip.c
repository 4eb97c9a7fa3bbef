// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include <zlib.h>

#include "gzip.h"

#define GZIP_HEADER 16 /* added to the window's bits */
#define MEMORY_LEVEL 8

bool accepts_gzip(const char *codings)
{
	const char *gzip = codings ? strcasestr(codings, "gzip") : NULL;
	const char *weight = gzip ? gzip + strcspn(gzip, "=,") : NULL;

	/* "gzip;q=0" refuses it. */
	return gzip && (*weight != '=' || strtod(weight + 1, NULL) > 0);
}

void *gzip(char *text, size_t *size)
{
	z_stream stream = { .next_in = (Bytef *)text, .avail_in = *size };
	void *zipped;

	/* With these arguments, only a lack of memory makes it fail. */
	must(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_HEADER, MEMORY_LEVEL,
			  Z_DEFAULT_STRATEGY) ?
		     NULL :
		     text);
	stream.avail_out = deflateBound(&stream, *size);
	zipped = must(malloc(stream.avail_out));
	stream.next_out = zipped;
	deflate(&stream, Z_FINISH);
	*size = stream.total_out;
	deflateEnd(&stream);
	free(text);
	return zipped;
}
