// What generated WGSL may call. A module gets the paragraphs that it uses.

// WGSL refuses a constant expression that overflows, is not finite or indexes out of range, even
// where it never runs. The result of a call is no constant.
fn late_i32(x: i32) -> i32 { return x; }

fn late_u32(x: u32) -> u32 { return x; }

fn late_f32(x: f32) -> f32 { return x; }

// For the floats that have no literal.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }

// A browser may take `x != x` to be false.
fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

// Hides `x` from a driver that would reassociate the arithmetic around it.
fn as_written(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ (parameters.two - 2u)); }

// An f16 is held in an f32. This rounds to the nearest one, and from halves to the even one.
fn to_f16(x: f32) -> f32 {
    let sign_bit = bitcast<u32>(x) & 0x80000000u;
    var bits = bitcast<u32>(x) ^ sign_bit;
    if bits < 0x38800000u {
        bits = bitcast<u32>(round(bitcast<f32>(bits) * 0x1p24f) * 0x1p-24f);
    } else if bits < 0x7f800000u {
        bits = (bits + 0xfffu + ((bits >> 13u) & 1u)) & 0xffffe000u;
        bits = select(bits, 0x7f800000u, bits > 0x477fe000u);
    }
    return bitcast<f32>(sign_bit | bits);
}

// The upper word of the product, by long multiplication in 16-bit digits.
fn mul_high(x: u32, y: u32) -> u32 {
    let first = (x >> 16u) * (y & 0xffffu) + (((x & 0xffffu) * (y & 0xffffu)) >> 16u);
    let second = (x & 0xffffu) * (y >> 16u) + (first & 0xffffu);
    return (x >> 16u) * (y >> 16u) + (first >> 16u) + (second >> 16u);
}

// gpuc has proved that all threads of a group agree on the conditions around a barrier. This
// tells WGSL, whose own analysis does not follow values through memory.
var<workgroup> agreement: u32;
fn agreed(thread_index: u32, condition: bool) -> bool {
    if thread_index == 0u {
        agreement = u32(condition);
    }
    return workgroupUniformLoad(&agreement) != 0u;
}

// `lane` if it takes part in this call, else the thread's own.
fn present_lane(lane: u32, own: u32) -> u32 {
    let ballot = subgroupBallot(true);
    let is_present = ((ballot[(lane / 32u) % 4u] >> (lane % 32u)) & 1u) != 0u;
    return select(own, lane, lane < 128u && is_present);
}
