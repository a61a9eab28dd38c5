// The geometric functions of one type, VECTOR. geometric.h includes this once for each width.

real EXPORT_FOR_VECTOR(length)(VECTOR p)
{
    real sum = dot(p, p);
    real result = sqrt(sum);
    if (!is_positive_normal(sum)) {
        p *= rescaling(sum);
        result = sqrt(dot(p, p)) / rescaling(sum);
    }
    return result;
}

real EXPORT_FOR_VECTOR(distance)(VECTOR p, VECTOR q)
{
    return length(p - q);
}

VECTOR EXPORT_FOR_VECTOR(normalize)(VECTOR p)
{
    real sum = dot(p, p);
    if (!is_positive_normal(sum)) {
        p *= rescaling(sum);
        // Infinite components share the direction equally, and leave none to the others.
        if (dot(p, p) == INFINITY)
            p = copysign(select((VECTOR)0, (VECTOR)1, isinf(p)), p);
        sum = at_least(dot(p, p), MIN_NORMAL);
    }
    return p * (1 / sqrt(sum));
}

real EXPORT_FOR_VECTOR(fast_length)(VECTOR p)
{
    return sqrt(dot(p, p));
}

real EXPORT_FOR_VECTOR(fast_distance)(VECTOR p, VECTOR q)
{
    return sqrt(dot(p - q, p - q));
}

VECTOR EXPORT_FOR_VECTOR(fast_normalize)(VECTOR p)
{
    real sum = dot(p, p);
    return p * (1 / sqrt(sum < MIN_NORMAL ? 1 : sum));
}

#undef VECTOR
#undef EXPORT_FOR_VECTOR
