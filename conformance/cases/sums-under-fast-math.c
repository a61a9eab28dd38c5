// Fast-math options let a long sum be made in sixteen parts, in the same order in every tier.
// Without them, or where a pragma forbids it, the sum is made as it is written.
#include "case.h"

enum { ITEMS = 40, LONGEST = 300, PARTS = 16 };

static const char *source =
    "kernel void k(global float *out, global const float *in) {\n"
    "  PRAGMA\n"
    "  int id = get_global_id(0), count = 0;\n"
    "  float sum = 0.1f, odd = 0;\n"
    "  for (int i = 0; i < id * 7 + 3; i++) {\n"
    "    float x = in[id * 300 + i];\n"
    "    sum += x;\n"
    "    if (x > 0)\n"
    "      odd -= x, count++;\n"
    "  }\n"
    "  vstore3((float3)(sum, odd, count), id, out);\n"
    "}\n";

static float in[ITEMS][LONGEST];

static float add_up(float first, const float *terms, int count, int is_split)
{
    float parts[PARTS] = {0};
    int whole = is_split ? count / PARTS * PARTS : 0;
    for (int i = 0; i < whole; i++)
        parts[i % PARTS] += terms[i];
    for (int half = PARTS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            parts[i] += parts[i + half];
    first += parts[0];
    for (int i = whole; i < count; i++)
        first += terms[i];
    return first;
}

static void check(const char *options, int is_split)
{
    float out[ITEMS][3] = {0}, negated[LONGEST];
    cl_kernel kernel = build(source, options);
    set_buffer(kernel, 1, make_buffer(sizeof in, in));
    run(kernel, ITEMS, 0, sizeof out, out);
    for (int id = 0; id < ITEMS; id++) {
        int length = id * 7 + 3, count = 0;
        for (int i = 0; i < length; i++) {
            negated[i] = in[id][i] > 0 ? -in[id][i] : 0;
            count += in[id][i] > 0;
        }
        CHECK(out[id][0] == add_up(0.1f, in[id], length, is_split));
        CHECK(out[id][1] == add_up(0, negated, length, is_split));
        EXPECT(out[id][2], count);
    }
}

int main(void)
{
    open_device();
    for (int id = 0; id < ITEMS; id++)
        for (int i = 0; i < LONGEST; i++)
            in[id][i] = (rand() % 2001 - 1000) / 7.0f;
    // Code that is checked or stepped through is left as it is written.
    const char *tier = getenv("GANTRY_TIER");
    int is_stepped = getenv("GANTRY_DEBUG") && tier && !strcmp(tier, "baseline");
    check("-cl-fast-relaxed-math -DPRAGMA=", !getenv("GANTRY_CHECK") && !is_stepped);
    check("-DPRAGMA=", 0);
    check("-cl-fast-relaxed-math '-DPRAGMA=_Pragma(\"clang fp reassociate(off)\")'", 0);
}
