struct point { float width, height; };
int area(struct point p);
float area(struct point p);

kernel void k(global float4 *out, int count) {
    flaot scale = 2;
    point origin;
    struct point size, *pointer = &size;
    int count;
    out[cuont] = scale * size.widht + pointer.height + cuont;
    out[get_globl_id(0)].xyq = area;
    goto finish;
}
