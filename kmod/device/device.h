/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOL_DEVICE_DEVICE_H
#define KPOOL_DEVICE_DEVICE_H

int kpool_device_init(void);
void kpool_device_exit(void);

#endif
