#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Plugins that each link libkpool.a, use an interrupt signal, and are unloaded.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# The program's arguments are steps: +PLUGIN loads one, -N unloads the Nth, ! raises the signal.
build() {
	cat >plugin.c <<-'END'
		#include <signal.h>
		#include <stdlib.h>
		#include <kpool.h>

		static struct kpool *pool;

		__attribute__((constructor)) static void load(void)
		{
			struct kpool_config config = KPOOL_CONFIG_INIT;

			config.interrupt_signal = SIGUSR1;
			if (kpool_create(&config, &pool))
				abort();
		}

		void unload(void)
		{
			kpool_destroy(pool);
		}
	END
	cat >program.c <<-'END'
		#include <dlfcn.h>
		#include <signal.h>
		#include <stdlib.h>

		int main(int argc, char **argv)
		{
			void *plugins[2], **next = plugins;

			while (*++argv) {
				if (**argv == '+' && !(*next++ = dlopen(*argv + 1, RTLD_NOW)))
					return 1;
				if (**argv == '!')
					raise(SIGUSR1);
				if (**argv == '-') {
					void *plugin = plugins[atoi(*argv + 1) - 1];

					((void (*)(void))dlsym(plugin, "unload"))();
					dlclose(plugin);
				}
			}
			return 0;
		}
	END
	cc -shared -fPIC -I"$KPOOL_TOP/ulib/include" -o a.so plugin.c "$KPOOL_BUILD/libkpool.a" -luring
	cp a.so b.so
	cc -o program program.c
}

after_the_unload_the_signal_does_what_it_did_before() {
	build
	expect_status $((128 + $(kill -l USR1))) ./program +./a.so ! -1 !
	trap '' USR1
	expect_status 0 ./program +./a.so ! -1 !
}

two_copies_of_the_library_may_go_in_either_order() {
	build
	expect_status 0 ./program +./a.so +./b.so -1 ! -2
	expect_status 0 ./program +./a.so +./b.so -2 ! -1
}

tap_run after_the_unload_the_signal_does_what_it_did_before \
	two_copies_of_the_library_may_go_in_either_order
