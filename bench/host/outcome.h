/* How a run tells its result: one "@KEY VALUE" line per fact on stdout, the status last. */
#ifndef OUTCOME_H
#define OUTCOME_H

void report_number(const char *key, double value);
void report_text(const char *key, const char *text);
void report_peak_rss(void); /* in bytes, as "peak_rss" */

/* Ends the process. The status is "wrong", "unsupported" or "error". */
_Noreturn void fail(const char *status, const char *format, ...);

#endif
