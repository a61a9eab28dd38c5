#define LONGEST 96

// The edit distance from each word to one pattern, keeping a row of the table in private memory.
__kernel void distances(__global const uchar *words, __constant uchar *pattern, __global int *out,
                        int word_length, int pattern_length)
{
    int id = get_global_id(0);
    int row[LONGEST + 1];
    for (int j = 0; j <= pattern_length; j++)
        row[j] = j;

    for (int i = 0; i < word_length; i++) {
        uchar letter = words[id * word_length + i];
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= pattern_length; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != pattern[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[id] = row[pattern_length];
}
