// The few functions of POSIX that the tests use and MinGW lacks. It is included before every file.
#define _GNU_SOURCE
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <windows.h>

// These are ordinary names in the tests.
#undef near
#undef far
#undef small
#undef IN
#undef OUT

static inline int setenv(const char *name, const char *value, int overwrites)
{
    return overwrites || !getenv(name) ? _putenv_s(name, value) : 0;
}

static inline char *mkdtemp(char *template)
{
    return _mktemp(template) && mkdir(template) == 0 ? template : NULL;
}

// MinGW's removes the file when it is closed, and lets nobody else open it.
#define mkstemp(template) open(_mktemp(template), O_RDWR | O_CREAT | O_EXCL | O_BINARY, 0600)

static inline ssize_t pread(int file, void *to, size_t size, off_t offset)
{
    return lseek(file, offset, SEEK_SET) == offset ? read(file, to, size) : -1;
}

// rand gives 15 bits at a time.
#define lrand48() (rand() << 16 ^ rand() << 1)
#define drand48() (lrand48() / 0x1p31)
#define mrand48() (int)((unsigned)lrand48() << 1 ^ rand())

static inline void CALLBACK end_at_alarm(void *unused, BOOLEAN has_fired)
{
    (void)unused, (void)has_fired;
    TerminateProcess(GetCurrentProcess(), ERROR_TIMEOUT & 0xff);
}

static inline void alarm(unsigned seconds)
{
    HANDLE timer;
    CreateTimerQueueTimer(&timer, NULL, end_at_alarm, NULL, 1000 * seconds, 0, 0);
}

// MinGW's rounds down to milliseconds, which would make short waits spin.
#define usleep(microseconds) Sleep(((microseconds) + 999) / 1000)
