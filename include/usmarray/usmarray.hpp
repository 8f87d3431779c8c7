// The whole library, apart from what needs SYCL (sycl.hpp, buffer.hpp) or Python (python.hpp, nanobind.hpp),
// the calls of vendors' libraries (vendor.hpp), and the second library (linalg.hpp, fft.hpp, random.hpp,
// special.hpp).
#pragma once

#include "usmarray/array.hpp"
#include "usmarray/core/device.hpp"
#include "usmarray/core/operation.hpp"
#include "usmarray/core/operators.hpp"
#include "usmarray/core/printing.hpp"
#include "usmarray/creation.hpp"
#include "usmarray/data_types.hpp"
#include "usmarray/dlpack.hpp"
#include "usmarray/elementwise.hpp"
#include "usmarray/fuse.hpp"
#include "usmarray/host.hpp"
#include "usmarray/indexing.hpp"
#include "usmarray/linear_algebra.hpp"
#include "usmarray/manipulation.hpp"
#include "usmarray/searching.hpp"
#include "usmarray/sets.hpp"
#include "usmarray/sorting.hpp"
#include "usmarray/statistics.hpp"
#include "usmarray/usm.hpp"
#include "usmarray/utility.hpp"
#include "usmarray/waiting.hpp"
