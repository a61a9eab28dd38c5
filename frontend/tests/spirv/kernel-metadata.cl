// OPTIONS: -cl-std=CL2.0
// check: OpEntryPoint Kernel %k "k"
// check: OpExecutionMode %k LocalSize 8 4 1
// nextln: OpExecutionMode %k LocalSizeHint 1 2 3
// nextln: OpExecutionMode %k VecTypeHint 262149
// check: "kernel_vec_type_hint.k.float4"
// check: "kernel_arg_type.k.real*,uint,struct pair,enum colour*,image2d_t,int4,"
// nextln: "kernel_arg_type_qual.k.restrict const,,,volatile,,pipe,"
// check: OpDecorate %by_value FuncParamAttr ByVal
// nextln: OpDecorate %by_value Alignment 8
// nextln: OpDecorate %in FuncParamAttr NoAlias
// nextln: OpDecorate %in FuncParamAttr NoWrite
// check: OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
typedef float real;
struct pair { char a; long b; };
enum colour { RED };

kernel __attribute__((reqd_work_group_size(8, 4, 1), work_group_size_hint(1, 2, 3)))
__attribute__((vec_type_hint(float4)))
void k(global const real *restrict in, unsigned int n, struct pair by_value,
       local volatile enum colour *colours, write_only image2d_t image, read_only pipe int4 packets) {}
