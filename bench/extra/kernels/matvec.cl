// y = A * x with a work-item per row, so neighbouring items are a whole row apart.
__kernel void multiply(__global const float *a, __global const float *x, __global float *y,
                       int rows, int columns)
{
    int row = get_global_id(0);
    if (row < rows) {
        y[row] = 0.0f;
        for (int j = 0; j < columns; j++)
            y[row] += a[row * columns + j] * x[j];
    }
}
