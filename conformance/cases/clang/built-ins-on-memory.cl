// clang's built-ins for blocks of bytes, alignment, hints and questions about types.

/*!
[config]
name: built-ins-on-memory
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

typedef struct { short low, high; } Pair;

kernel void k(global int *result, int one)
{
    char text[16] __attribute__((aligned(16))) = "abcdefgh", other[16] = "abcx";
    CHECK(__builtin_memcmp(text, other, 3 * one) == 0 && __builtin_memcmp(text, other, 8 * one) < 0);
    CHECK(__builtin_memmove(text + 1, text, 4 * one) == text + 1 && text[4] == 'd');
    __builtin_memmove(text, text + 2, 4 * one);
    CHECK(text[0] == 'b' && text[3] == 'f');
    CHECK(__builtin_memcpy(other, text, 2) == other && *(char *)__builtin_memset(other + 1, 7, one) == 7);

    CHECK(__builtin_align_up(text + one, 8) == text + 8 && __builtin_align_down(text + 7 * one, 4) == text + 4);
    CHECK(__builtin_align_up(5 * one, 4) == 8 && __builtin_is_aligned(text, 16) && !__builtin_is_aligned(6 * one, 4));
    CHECK(__builtin_assume_aligned(text, 16) == text);

    CHECK(__builtin_object_size(text, 0) == 16 && __builtin_object_size(result, 0) == -1);
    __builtin_store_halff(1.5f * one, (half *)text);
    CHECK(__builtin_load_half((half *)text) == 1.5 && __builtin_strlen("abc" + 1) == 2);

    int count = 0;
    __builtin_prefetch(text + count++, 0, 3);
    __builtin_nontemporal_store(5 * one, result);
    CHECK(count == 1 && __builtin_nontemporal_load(result) == 5);
    CHECK(__builtin_expect(one, count++) == 1 && count == 2 && __builtin_unpredictable(one));
    if (!one)
        __builtin_trap();

    __builtin_choose_expr(sizeof(int) == 4, count, text) = 9;
    CHECK(*__builtin_addressof(count) == 9 && __builtin_LINE() == __LINE__ && __builtin_FUNCTION()[0] == 'k');
    CHECK(__builtin_types_compatible_p(const int[], int[3]) && !__builtin_types_compatible_p(int, uint));
    CHECK(__builtin_classify_type(1.0f) == 8 && __builtin_classify_type(result) == 5);
    CHECK(__builtin_bit_cast(Pair, 0x20001 * one).high == 2 && __builtin_bit_cast(int, 1.0f) == 0x3f800000);
    *result = -1;
}
