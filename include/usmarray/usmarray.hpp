// The whole library. It needs no SYCL compiler.
#pragma once

#include "usmarray/array.hpp"
#include "usmarray/creation.hpp"
#include "usmarray/data_types.hpp"
#include "usmarray/device.hpp"
#include "usmarray/dlpack.hpp"
#include "usmarray/elementwise.hpp"
#include "usmarray/host.hpp"
#include "usmarray/indexing.hpp"
#include "usmarray/linear_algebra.hpp"
#include "usmarray/manipulation.hpp"
#include "usmarray/operators.hpp"
#include "usmarray/searching.hpp"
#include "usmarray/sets.hpp"
#include "usmarray/sorting.hpp"
#include "usmarray/statistics.hpp"
#include "usmarray/utility.hpp"
