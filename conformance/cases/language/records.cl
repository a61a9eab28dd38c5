// Layout, copying, passing and initialising of structs, unions and arrays.

/*!
[config]
name: records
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

typedef struct { char tag; float3 position; short parts[3]; } Body;
typedef struct { char tag; long value; } __attribute__((packed)) Tight;
typedef union { struct { float re, im; }; float2 both; uchar bytes[8]; } __attribute__((aligned(32))) Complex;
typedef struct Node { constant struct Node *next; constant char *name; bool is_last; } Node;
#pragma pack(push, 2)
typedef struct { char tag; long value; } Snug;
#pragma pack(pop)
enum wide { HIGH = 0x80000000, HIGHER = 1l << 40 };

constant Node last = { 0, "last", true }, first = { .next = &last, .name = "first" + 1 };
extern constant Node ping;
constant Node pong = { &ping, "pong" }, ping = { &pong, "ping" }, alone = { &alone };
constant Tight tights[] = { 1, 2, [3] = { .value = -4 }, 5 };
constant Complex unit = { .im = 1 };
constant int grid[][3] = { {1}, 2, 3, 4, [0][2] = 5, [2] = {6, 7}, [2] = {8} };
constant int derived = grid[1][1] + sizeof grid;

Body moved(Body body, float by) { body.position += by; body.parts[1]++; return body; }
int sum(const int *values, int count) { int total = 0; while (count--) total += *values++; return total; }

kernel void k(global int *result, int one)
{
    CHECK(sizeof(Body) == 48 && __builtin_offsetof(Body, parts[1]) == 34 && sizeof(Tight) == 9 && sizeof(Snug) == 10)
    CHECK((size_t)&((Body *)0)->position == 16 && _Alignof(Complex) == 32 && sizeof(enum wide) == 8)
    constant Node *node = one ? &first : &last;
    CHECK(node->name[0] == 'i' && node->next->name[3] == 't' && node->next->is_last && !node->next->next)
    node = one ? &ping : &alone;
    CHECK(node->next->name[1] == 'o' && node->next->next == node && (&alone)[one - 1].next == &alone)
    CHECK(sizeof tights == 45 && tights[one - 1].value == 2 && tights[one + 2].value == -4 && tights[one + 3].tag == 5)
    CHECK(unit.bytes[one + 6] == 0x3f && derived == 39 && ~HIGH > HIGHER)
    CHECK(grid[one - 1][2] == 5 && grid[one][2] == 4 && grid[one + 1][0] == 8 && grid[one + 1][1] == 0)

    Body a = { 1, 2.0f, {3, one} }, b = moved(a, 1), c;
    CHECK(a.position.z == 2 && a.parts[1] == 1 && a.parts[2] == 0 && b.position.z == 3 && b.parts[1] == 2)
    c = a = moved(moved(a, 1), 1);
    CHECK(c.position.x == 4 && (one ? b : c).parts[1] == 2 && moved(c, 0).parts[one] == 4)
    local Body shared;
    shared = b;
    CHECK(moved(shared, 1).position.y == 4 && shared.position.y == 3)
    Complex z = unit;
    z.re = one + 1;
    CHECK(z.both.x == 2 && z.both.y == 1 && (size_t)&z % 32 == 0)
    Tight tight[2] = { tights[0], { 7, one } };
    tight[one].value <<= 40;
    CHECK(tight[0].value == 2 && tight[1].tag == 7 && tight[1].value == 1l << 40)

    for (int round = 0; round < 2; round++) {
        int fresh[40] = { [39] = one }, squares[] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256};
        CHECK(sum(fresh, 40) == 1 && squares[one + 15] == 256)
        fresh[one] = squares[one + 15] = 5;
    }
    int2 ranged[][2] = { [1 ... 3] = { 4, 5 }, 6, [2][1] = 7 };
    CHECK(sizeof ranged == 80 && ranged[one + 2][1].y == 5 && ranged[2][one].x == 7 && ranged[4][0].x == 6)
    char text[8] = "ab", copy[8];
    __builtin_memset(copy, 'x', sizeof copy);
    __builtin_memcpy(copy, text, one + 2);
    CHECK(text[7] == 0 && copy[1] == 'b' && copy[2] == 0 && copy[7] == 'x' && sum((int[]){one, 2, 3}, 3) == 6)
    *result = -1;
}
