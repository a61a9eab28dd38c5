// A struct is read in the argument block, and copied only by a kernel that changes it.
// check: function "reads"
// not: memcopy
// check: arguments
// not: memcopy
// check: function "writes"
// check: memcopy
typedef struct { int weights[8]; } Filter;

kernel void reads(Filter filter, global int *out)
{
    *out = filter.weights[*out];
}

kernel void writes(Filter filter, global int *out)
{
    filter.weights[out[1]] = 0;
    *out = filter.weights[*out];
}
