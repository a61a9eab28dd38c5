// Jumps of every kind, and statement expressions.

/*!
[config]
name: control-flow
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

int duff(int count)
{
    int copies = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
        int skipped;
    case 0: do { copies++;
    case 3:      copies++;
    case 2:      copies++;
    case 1:      skipped = 1; copies += skipped;
            } while (--rounds);
    }
    return copies;
}

int backwards(int n)
{
    goto start;
finish:
    return n;
    if (0) {
start:;
        int doubled = 2 * n;
        n = doubled + 1;
    }
    goto finish;
}

int classify(long n)
{
    return ({ int kind; switch (n) { default: kind = 0; break; case -1: case 1l << 40: kind = 1; } kind; });
}

kernel void inner(global int *result, int value) { *result = value; }

kernel void k(global int *result, int one)
{
    CHECK(duff(one) == 1 && duff(one + 6) == 7 && duff(one + 7) == 8 && backwards(one) == 3)
    CHECK(classify(-one) == 1 && classify((long)one << 40) == 1 && classify(0xffffffffu * one) == 0)
    int total = 0;
    for (int i = 0; i < 10; i++) {
        switch ((char)(i * one)) { case 2: continue; case 3 ... 5: break; case 258: total = -100; }
        total += ({ if (i == 6) break; i; });
    }
    CHECK(total == 13)
    do { if (one) continue; total = 0; } while (++total < 15);
    CHECK(total == 15)
    typedef int name;
    { name name = 2; total = name * 3; }
    CHECK(total == 6)
    inner(result, -1);
}
