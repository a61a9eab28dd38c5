// The generic address space, program-scope variables and blocks.

/*!
[config]
name: generic-and-blocks
build_options: -cl-std=CL2.0
kernel_name: k

[test]
name: checks
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -1
arg_in: 1 int 1
!*/

// The result is the line of the first check that fails, or -1. The compiler cannot know `one`.
#define CHECK(condition) if (!(condition)) { *result = __LINE__; return; }

global int counter = 5, table[100];
global int *global middle = &table[50];
int *anywhere = &counter;
int (^const triple)(int) = ^(int x) { return 3 * x; };

int next(void) { static int calls; return ++calls; }
void add(int *to, int amount) { *to += amount; }

kernel void k(global int *result, int one)
{
    local int shared;
    int own = 1;
    shared = 2;
    int *all[] = { &own, &shared, anywhere, middle };
    for (int i = 0; i < 4; i++)
        add(all[i], 10 * one);
    CHECK(own == 11 && shared == 12 && counter == 15 && table[50] == 10 && next() + next() == 3)
    CHECK((global int *)all[3] - table == 50 && all[one] == &shared && *(one ? &own : all[2]) == 11)

    int pair[2] = { one, 2 };
    int (^offset)(int) = ^(int x) { return x + own; };
    typedef long (^Nested)(void);
    Nested outer = ^long { char step = 2; return ^{ return offset(step) * one; }() + triple(own); };
    const int length = 3;
    CHECK(^{ char sized[length]; return sizeof sized + *&length; }() == 6)
    own = 0;
    CHECK(offset(1) == 12 && outer() == 46 && ^{ return pair[1]; }() == 2)
    *result = -1;
}
