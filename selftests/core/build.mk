# SPDX-License-Identifier: GPL-2.0-only OR MIT
$(addprefix $(O)/selftests/core/,adaptive belief fair shed): private LIBS += -lm
