// OBJECT
// An exported kernel starts at a wrapper. Static and plainly inline functions stay inside.
// check: OpEntryPoint Kernel %k "k"
// unordered: LinkageAttributes "table" Export
// unordered: LinkageAttributes "elsewhere" Import
// unordered: LinkageAttributes "twice(int)" Export
// unordered: LinkageAttributes "twice(float)" Export
// unordered: LinkageAttributes "helper" Import
// unordered: OpDecorate %k_0 LinkageAttributes "k" Export
// not: $(="(hidden|inlined)") Export
// check: OpFunctionCall %void %k_0
constant int table[2] = {1, 2};
extern constant int elsewhere[];
int helper(int);
__attribute__((overloadable)) int twice(int x) { return 2 * x; }
__attribute__((overloadable)) float twice(float x) { return 2 * x; }
static int hidden(int x) { return elsewhere[x]; }
inline int inlined(int x) { return helper(x); }
kernel void k(global int *p) { *p = hidden(inlined(*p)); }
