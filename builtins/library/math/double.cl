// The math library for double.

#include "f64.h"

#include "generic/library.h"
