// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Preloaded, it makes every fsync() block for 20 ms, whatever disk the machine has. */
#include <unistd.h>

int fsync(int fd __attribute__((__unused__)))
{
	return usleep(20000);
}
