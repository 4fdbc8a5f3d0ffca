// What the hand-tuned shaders share. They assume that the size is a multiple of their tile.
#extension GL_EXT_control_flow_attributes : require
layout(constant_id = 0) const uint N = 64;
layout(constant_id = 1) const uint TILE_X = 8;
layout(constant_id = 2) const uint TILE_Y = 8;
layout(local_size_x_id = 3, local_size_y_id = 4) in;

#define EACH(k, count) [[unroll]] for (uint k = 0; k < (count); k++)
