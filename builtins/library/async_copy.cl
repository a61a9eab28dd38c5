// The copies of cl_khr_extended_async_copies, which SPIR-V has no instruction for: one copy for
// each line. The parameters are those of async_work_group_copy_3D3D, without its event.

#define COPY_BOX(name, destination, source)                                                       \
    void name(destination uchar *to, size_t to_offset, const source uchar *from,                  \
              size_t from_offset, size_t element_bytes, size_t width, size_t lines,               \
              size_t planes, size_t from_line, size_t from_plane, size_t to_line,                 \
              size_t to_plane)                                                                    \
    {                                                                                             \
        for (size_t z = 0; z < planes; z++)                                                       \
            for (size_t y = 0; y < lines; y++)                                                    \
                async_work_group_copy(                                                            \
                    to + (to_offset + z * to_plane + y * to_line) * element_bytes,                \
                    from + (from_offset + z * from_plane + y * from_line) * element_bytes,        \
                    width * element_bytes, 0);                                                    \
    }

COPY_BOX(__copy_box_to_local, local, global)
COPY_BOX(__copy_box_to_global, global, local)
