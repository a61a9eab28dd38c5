// The math library for float.

#include "f32.h"

#include "generic/library.h"
