// Anonymous, private mappings of pages that can be read and written, or not at all.
#pragma once

enum { PROT_NONE, PROT_READ, PROT_WRITE };
enum { MAP_PRIVATE, MAP_ANONYMOUS = 0, MAP_NORESERVE = 0 };
#define MAP_FAILED NULL
#define _SC_PAGESIZE 4096
#define sysconf(value) (value)

#define mmap(place, size, access, flags, file, offset) \
    VirtualAlloc(place, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)

static inline int mprotect(void *start, size_t size, int access)
{
    return VirtualProtect(start, size, access ? PAGE_READWRITE : PAGE_NOACCESS, &(DWORD){0}) ? 0 : -1;
}

// Tells only whether the first page is mapped.
static inline int mincore(void *start, size_t size, unsigned char *resident)
{
    (void)size, (void)resident;
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(start, &region, sizeof region) && region.State == MEM_COMMIT ? 0 : -1;
}
