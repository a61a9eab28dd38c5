// Image queries, answered as SPIR-V numbers them.

#include "descriptor.h"

ENTRY uint __image_size(Image image, int axis)
{
    return image->size[axis];
}

ENTRY uint __image_channel_order(Image image)
{
    return image->channel_order;
}

ENTRY uint __image_channel_type(Image image)
{
    return image->channel_type;
}
