// The functions that float and double share, written once for the type `real`.
//
// All of this is inlined into kernels and then widened, one work-item to a lane. Hence:
// - Cheap special cases are selects. Costly ones sit behind an `if` that is skipped when no lane
//   takes it, and only what is both rare and long is a `noinline` call.
// - No tables, which would become gathers, and none of the 64-bit operations that AVX2 lacks:
//   conversion to and from double, multiplication, minimum, maximum, arithmetic right shift.
// - `a * b + c` fuses only on CPUs with FMA, so every bound holds either way. Where the product
//   must not be rounded, `fused` says so.
// - A literal is an integer or an exact float, so that it suits both types.

#include "bits.h"
#include "exact.h"

#include "common.h"
#include "decompose.h"
#include "remainder.h"

#include "exponential.h"
#include "logarithm.h"
#include "power.h"

#include "hyperbolic.h"
#include "inverse_trigonometric.h"
#include "trigonometric.h"

#include "erf.h"
#include "gamma.h"

#include "geometric.h"
