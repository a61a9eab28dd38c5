/* A cache with no room, a writer that dies, and files that someone else could have written. */
#include "stress.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { SALT = 5 };

/* The runner's cache folder is `cache`. */
#define SHARDS "cache/*/*"
#define ENTRIES SHARDS "/*"
#define LEFTOVERS SHARDS "/.[!.]*"

static glob_t find(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

static void run_child(void)
{
    setenv("GANTRY_CACHE", "always", 1);
    join(spawn(prove_new_context, SALT), 0);
}

/* Fills the cache, and gives the path of its one entry. */
static const char *only_entry(void)
{
    run_child();
    glob_t entries = find(ENTRIES);
    REQUIRE(entries.gl_pathc == 1, "%zu entries, not 1", entries.gl_pathc);
    return entries.gl_pathv[0];
}

PRODUCT_SCENARIO(guest, cache_disk_full)
{
    mount_private_tmpfs("cache", "size=64k,mode=700");
    int ballast = open("cache/ballast", O_WRONLY | O_CREAT, 0600);
    for (char block[512] = {0}; write(ballast, block, sizeof block) > 0;)
        continue;
    run_child();
    REQUIRE(find(SHARDS).gl_pathc == 1, "the driver did not try to write");
    REQUIRE(find(ENTRIES).gl_pathc + find(LEFTOVERS).gl_pathc == 0, "a failed write left a file");
    REQUIRE(ftruncate(ballast, 0) == 0, "cannot make room");
    only_entry();
}

/* A write past `ulimit -f` raises SIGXFSZ, which ends a process. */
static void run_with_small_files(unsigned bytes)
{
    setenv("GANTRY_CACHE", "always", 1);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
    prove_new_context(SALT);
}

PRODUCT_SCENARIO(guest, cache_file_size_limit)
{
    join(spawn(run_with_small_files, 0), 0);
    join(spawn(run_with_small_files, 64), 0);
    only_entry();
}

/* Has the kernel kill this process as soon as it does `action` in the cache. */
static void die_writing(unsigned action)
{
    int watcher = inotify_init();
    REQUIRE(inotify_add_watch(watcher, find(SHARDS).gl_pathv[0], action) >= 0 &&
                fcntl(watcher, F_SETOWN, getpid()) == 0 &&
                fcntl(watcher, F_SETFL, O_ASYNC) == 0 && fcntl(watcher, F_SETSIG, SIGKILL) == 0,
            "cannot watch the cache");
    prove_new_context(SALT);
}

PRODUCT_SCENARIO(guest, cache_writer_killed)
{
    const char *entry = only_entry();
    const unsigned moments[] = {IN_CREATE, IN_MODIFY, IN_MOVED_TO};
    for (size_t i = 0; i < COUNT(moments); i++) {
        unlink(entry);
        int status;
        waitpid(spawn(die_writing, moments[i]), &status, 0);
        REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the writer was not killed");
        REQUIRE(find(ENTRIES).gl_pathc == (moments[i] == IN_MOVED_TO), "half a file has its name");
        only_entry();
        run_child(); /* Uses it. */
    }
    figure("at the first file, the first write and the rename");
}

static bool is_read(const char *entry)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    REQUIRE(inotify_add_watch(watcher, entry, IN_ACCESS) >= 0, "cannot watch the cache");
    run_child();
    struct inotify_event event;
    bool was_read = read(watcher, &event, sizeof event) > 0 && event.mask & IN_ACCESS;
    close(watcher);
    return was_read;
}

PRODUCT_SCENARIO(guest, cache_open_to_others)
{
    enum { NOBODY = 65534 };
    const char *entry = only_entry();
    const char *places[] = {entry, find(SHARDS).gl_pathv[0], find("cache/*").gl_pathv[0]};
    int refusals = 0;
    for (size_t i = 0; i < COUNT(places); i++) {
        REQUIRE(is_read(entry), "a private entry was not used");
        const mode_t modes[] = {0720, 0702};
        for (size_t j = 0; j < COUNT(modes); j++, refusals++)
            REQUIRE(chmod(places[i], modes[j]) == 0 && !is_read(entry), "used under %o", modes[j]);
        chmod(places[i], 0700);
        if (chown(places[i], NOBODY, -1) == 0) { /* Only root can. */
            REQUIRE(!is_read(entry), "%s is another user's, but was used", places[i]);
            REQUIRE(chown(places[i], geteuid(), -1) == 0, "chown failed");
            refusals++;
        }
    }
    figure("%d ways", refusals);
}
