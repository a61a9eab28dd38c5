// GNU's and clang's forms of declarations, labels, initialisers and asm.

/*!
[config]
name: gnu-declarations-and-statements
kernel_name: k

[test]
name: checks
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -1
arg_in: 1 int 1
!*/

// The result is the line of the first check that fails, or -1. The compiler cannot know `one`.
#define CHECK(...) if (!(__VA_ARGS__)) { *result = __LINE__; return; }

enum Level : ushort;
enum Level : ushort { LOW = 1 };
typedef struct { int a, b; } Pair;
typedef union { int i; float f; } Bits;

#define FIRST_EVEN(x) ({ __label__ done; int n = x; if (n % 2 == 0) goto done; n++; done:; n; })

int old_style(a, b) long b; int a; { return a - b; }
constant int folded[] = {((void)0, 4), (int)1e20f};
int next(int *counter) { return ++*counter; }
Pair pair(int *counter) { return (Pair){next(counter)}; }

kernel void k(global int *result, int one)
{
    __auto_type pointer = result;
    const __auto_type *same = pointer;
    __typeof__(*result) *again = result;
    CHECK(same == result && again == result && sizeof LOW == 2 && sizeof(_Float16) == 2);
    CHECK(FIRST_EVEN(one) + FIRST_EVEN(4) == 6 && ((Bits)(1.0f * one)).i == 0x3f800000);

    int typeof = old_style(5, one);
    CHECK(typeof == folded[one - 1] && folded[one] == INT_MAX);
    CHECK(__builtin_offsetof(struct { int n, items[]; }, items[one]) == 8);
    CHECK(_Generic((signed char)1, char: 0, signed char: 1) && _Generic(*same, const int: 0, int: 1));

    Pair old = {b: 3};
    int older[3] = {[2] 4};
    CHECK(old.b + older[2] == 7);
    switch (one) {
    case 1: old.a++; [[fallthrough]];
    default: [[maybe_unused]] unused: old.a++;
    }
    CHECK(old.a == 2);

    int kept = one, tied, count = 0;
    __asm__ volatile("" : "+r"(kept), [out] "=r"(tied) : "[out]"(7), "r"(count++) : "memory");
    CHECK(kept == 1 && tied == 7 && count == 1);

    // The right side comes first, except for an aggregate.
    int sums[4] = {0};
    Pair pairs[4] = {0};
    count = 0;
    sums[next(&count)] += next(&count);
    count = 0;
    pairs[next(&count)] = pair(&count);
    CHECK(sums[2] == 1 && pairs[1].a == 2);
    count = 0;
    CHECK(next(&count) + (sums + 2 * next(&count) - 4) == sums + 1);
    *result = -1;
}
