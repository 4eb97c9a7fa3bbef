/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The least versions that libkpool builds with. The build compiles this before anything else. */
#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 11
#error "libkpool needs gcc 11 or clang 14, or later"
#endif

#include <features.h>

#if !defined(__GLIBC__) || __GLIBC__ * 100 + __GLIBC_MINOR__ < 234
#error "libkpool needs glibc 2.34 or later"
#endif

#include <liburing.h>

/* Before 2.4, liburing's headers do not give its version. */
#ifndef IORING_FEAT_RSRC_TAGS
#error "libkpool needs liburing 2.1 or later"
#endif
