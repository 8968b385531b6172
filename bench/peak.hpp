#pragma once

#include <cstddef>

namespace baleen::bench {

/// The most floating-point operations a second that one core does: independent multiply-adds.
double peak_flops();

/// Bytes read plus bytes written a second, when one core negates `footprint` bytes in place.
double peak_bytes(std::size_t footprint);

}  // namespace baleen::bench
