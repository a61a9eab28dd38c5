// The source of format-1-choices.bin, which dates from when each of these meant something else.

typedef struct {
    char tag;
    long long count;
} Counted;

typedef int Padded __attribute__((aligned));
typedef int Moded __attribute__((mode(QI)));

kernel void k(global long long *out, Counted counted, unsigned long long factor)
{
    int place = 4;
    out[0] = sizeof(long long);
    out[1] = counted.count * factor >> 32;
    out[2] = __alignof__(Padded);
    out[3] = sizeof(Moded);
    out[place++] = place;
}
