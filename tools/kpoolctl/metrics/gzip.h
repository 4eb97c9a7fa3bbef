/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Compressed HTTP responses. */
#ifndef KPOOLCTL_METRICS_GZIP_H
#define KPOOLCTL_METRICS_GZIP_H

#include "../kpoolctl.h"

/* @codings: the value of an Accept-Encoding header, or NULL. */
bool accepts_gzip(const char *codings);
/* Frees @text, and returns its compressed form to free(). @size is that of each in turn. */
void *gzip(char *text, size_t *size);

#endif
