/* The measurements `bench` can make. Each expects an open device. */
#ifndef MODES_H
#define MODES_H

#include "registry.h"

void measure_steady(const struct entry *entry); /* reports "seconds" per repetition */
void measure_first(const struct entry *entry);  /* reports "build", "first" and "second" */
void measure_bits(const struct entry *entry);   /* reports a "digest" of one repetition's results */

void measure_hello(void); /* reports "result_at" on the monotonic clock, and "peak_rss" */
void measure_round_trip(void);
void measure_queued_launch(void);
void measure_replayed_launch(void);
void measure_small_read(void);

/* Each reports "seconds" per build, and "peak_rss". */
void measure_compile_small(void);
void measure_compile_medium(void);
void measure_compile_large(void);
void measure_link_large(void); /* through clCompileProgram and clLinkProgram */
void print_large_source(void); /* needs no device */

#endif
