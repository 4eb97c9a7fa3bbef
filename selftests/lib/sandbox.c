// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/filter.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "events.h"
#include "sandbox.h"

/* Matches if the second argument, under @mask, is @value. For little-endian machines. */
static void filter(int number, unsigned int mask, unsigned int value, unsigned int action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		die("no seccomp: %m");
}

void filter_call(int number, unsigned int action)
{
	filter(number, 0, 0, action);
}

void filter_ioctl(unsigned int command, unsigned int action)
{
	filter(SYS_ioctl, ~0U, command, action);
}
