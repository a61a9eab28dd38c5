#include "outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

void report_number(const char *key, double value)
{
    printf("@%s %.15g\n", key, value);
}

void report_text(const char *key, const char *text)
{
    printf("@%s %s\n", key, text);
}

/* Linux's ru_maxrss inherits the peak of the parent, so it is only the fallback. */
void report_peak_rss(void)
{
    long kibibytes = 0;
#ifndef _WIN32
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    kibibytes = usage.ru_maxrss;
#endif

    FILE *status = fopen("/proc/self/status", "r");
    if (status) {
        char line[256];
        while (fgets(line, sizeof line, status))
            sscanf(line, "VmHWM: %ld", &kibibytes);
        fclose(status);
    }
    report_number("peak_rss", (double)kibibytes * 1024);
}

void fail(const char *status, const char *format, ...)
{
    char detail[512];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);

    report_text("detail", detail);
    report_text("status", status);
    fflush(NULL);
    _Exit(EXIT_FAILURE); /* a driver in a bad state may hang in its exit handlers */
}
