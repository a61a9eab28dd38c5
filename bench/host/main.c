/* Command line of `bench`: one measurement per process. */
#include <stdio.h>
#include <string.h>

#include "modes.h"
#include "outcome.h"
#include "timing.h"

static const struct mode {
    const char *name;
    void (*alone)(void);
    void (*on_workload)(const struct entry *);
} MODES[] = {
    {"steady", NULL, measure_steady},
    {"first", NULL, measure_first},
    {"bits", NULL, measure_bits},
    {"hello", measure_hello, NULL},
    {"round_trip", measure_round_trip, NULL},
    {"queued_launch", measure_queued_launch, NULL},
    {"replayed_launch", measure_replayed_launch, NULL},
    {"small_read", measure_small_read, NULL},
    {"compile_small", measure_compile_small, NULL},
    {"compile_medium", measure_compile_medium, NULL},
    {"compile_large", measure_compile_large, NULL},
    {"link_large", measure_link_large, NULL},
    {0},
};

static const struct mode *find_mode(const char *name)
{
    for (const struct mode *mode = MODES; mode->name; mode++)
        if (strcmp(mode->name, name) == 0)
            return mode;
    return NULL;
}

static const struct entry *find_entry(const char *name)
{
    for (const struct entry *entry = registry; entry->name; entry++)
        if (strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

static int list_workloads(void)
{
    for (const struct entry *entry = registry; entry->name; entry++) {
        const struct workload *w = entry->workload;
        printf("%s\t%s\t%s\t%.0f\t%.0f\t%s\n", entry->name, entry->set,
               w->needs_fp64 ? "fp64" : "-", w->flops, w->bytes, w->summary);
    }
    return 0;
}

static int usage(void)
{
    fputs("usage: bench list|large_source\n"
          "       bench steady|first|bits WORKLOAD\n"
          "       bench no_driver|hello|round_trip|queued_launch|replayed_launch|small_read\n"
          "       bench compile_small|compile_medium|compile_large|link_large\n",
          stderr);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "list") == 0)
        return list_workloads();
    if (argc == 2 && strcmp(argv[1], "large_source") == 0) {
        print_large_source();
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "no_driver") == 0) {
        report_number("result_at", now());
        report_text("status", "ok");
        return 0;
    }

    const struct mode *mode = argc >= 2 ? find_mode(argv[1]) : NULL;
    const struct entry *entry = argc == 3 ? find_entry(argv[2]) : NULL;
    if (!mode || (mode->alone ? argc != 2 : !entry))
        return usage();

    open_device();
    if (mode->alone)
        mode->alone();
    else
        mode->on_workload(entry);
    release_program();
    release_memory();
    close_device();
    report_text("status", "ok");
    return 0;
}
