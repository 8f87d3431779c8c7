// Intel's CPU driver 2025.3 calls getenv at every launch, on a thread of its own, and so crashes if the
// program changes its environment while work is queued. This can go when the driver reads that variable once.
#pragma once

namespace usmarray::runtime {

/// Answers that call in getenv's stead, in the copies of the driver that are loaded. Other names, and other
/// libraries, still reach getenv.
void keep_cpu_driver_off_environment();

}  // namespace usmarray::runtime
