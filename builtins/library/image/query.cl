// Image queries, answered as SPIR-V numbers them.

#include "descriptor.h"

ENTRY uint __image_size(Image image, uint level, int axis)
{
    return extent(image, existing_level(image, level), axis);
}

ENTRY uint __image_levels(Image image)
{
    return image->levels;
}

ENTRY uint __image_channel_order(Image image)
{
    return image->channel_order;
}

ENTRY uint __image_channel_type(Image image)
{
    return image->channel_type;
}
