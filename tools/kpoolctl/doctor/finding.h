/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What doctor has to say. A finding is kept as the object that --json prints. */
#ifndef KPOOLCTL_DOCTOR_FINDING_H
#define KPOOLCTL_DOCTOR_FINDING_H

#include "../json.h"
#include "../words.h"

/* Appends a finding to the array @findings, and returns it. @cause is one word, for scripts. */
json_t *add_finding(json_t *findings, const char *pool, const char *cause);
/* Adds a sentence. */
__printf(2, 3) void tell(json_t *finding, const char *format, ...);
/* It needs nothing done, and does not count for the exit status. */
void mark_harmless(json_t *finding);
void mark_incurable(json_t *finding, const char *advice);
/* These take over their texts. @undo is NULL for what cannot be undone. */
void set_cure(json_t *finding, char *command, char *undo);
void add_option(json_t *finding, const char *purpose, char *command, char *undo);
/* A command that shows more. */
void set_look(json_t *finding, char *command);
/* Returns, to free(), "kpoolctl COMMAND POOL ARGUMENTS". */
char *command_for(const char *command, const char *pool, const char *arguments);

bool has_cause(const json_t *findings, const char *cause);
bool has_cure(const json_t *finding);
bool is_problem(const json_t *finding);
void print_finding(const json_t *finding);

#endif
