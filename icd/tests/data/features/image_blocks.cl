#define MOVE(suffix, from_x, from_y, to_x, to_y)                                                   \
    intel_sub_group_block_write##suffix(to, (int2)(to_x, to_y),                                    \
                                        intel_sub_group_block_read##suffix(from, (int2)(from_x, from_y)))

// One sub-group moves blocks of bytes from an image to another, and over the edges of both.
kernel void k(read_only image2d_t from, write_only image2d_t to)
{
    MOVE(2, -8, 3, 0, 0);
    MOVE(_us, 4, 1, 24, 2);
#ifndef FOR_CLANG
    MOVE(_uc2, 28, 0, 0, 3);
    MOVE(_ul, -32, 0, -48, 2);
#endif
}
