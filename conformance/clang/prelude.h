// What every probe starts with. The first word of `shown` counts the pairs of line and value.
#define PROBE kernel void probe(global long *shown)
#define SHOW(...) show(shown, __LINE__, (long)(__VA_ARGS__))
#define SHOW_FLOAT(...) SHOW(as_long((double)(__VA_ARGS__)))
#define SHOW_LAYOUT(...) (SHOW(sizeof(__VA_ARGS__)), SHOW(__alignof__(__VA_ARGS__)))
// Tells the arithmetic types apart: by size, sign, and whether they hold fractions.
#define SHOW_TYPE(...) \
    (SHOW(sizeof(__VA_ARGS__)), SHOW((__typeof__(__VA_ARGS__))-1 < 0), \
     SHOW((__typeof__(__VA_ARGS__))0.5f != 0))

static void show(global long *shown, long line, long value)
{
    long count = ++shown[0];
    shown[2 * count - 1] = line;
    shown[2 * count] = value;
}
