// What docs/kernel-abi.md gives every kernel. Arrays of three would be padded in a uniform block.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

#define HEADER int first_x, first_y, first_z; uint count_x, count_y, count_z, two, run;
#define FIRST ivec3(first_x, first_y, first_z)
#define COUNT uvec3(count_x, count_y, count_z)
