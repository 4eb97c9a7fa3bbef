# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Java runs once, at build time: under emulation it would take too long.

differential := $(O)/selftests/differential

selftests: $(differential)/replay $(differential)/java.trace

$(differential)/replay: $(patsubst %.c,$(O)/obj/%.o,$(wildcard selftests/differential/*.c)) \
		$(KPOOL_LIBS)
	$(link)

$(differential)/Scenario.class: $(wildcard selftests/differential/*.java)
	$(call say,JAVAC)
	@javac -J-XX:TieredStopAtLevel=1 -Xlint:all -Werror -d $(@D) $^

# The run state is a private field.
$(differential)/java.trace: $(differential)/Scenario.class
	$(call say,JAVA)
	@java -XX:TieredStopAtLevel=1 --add-opens java.base/java.util.concurrent=ALL-UNNAMED \
		-cp $(@D) Scenario 1 400 >$@.tmp
	@mv $@.tmp $@
