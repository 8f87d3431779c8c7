// Chooses and opens the back end of a device.
#include "lapack.hpp"

#include <usmarray/linalg.hpp>

#include "problem.hpp"

namespace usmarray::linalg {
namespace {

struct BackEnd {
  const SharedLibrary& library;
  const Lapack* lapack;  ///< null unless the library is open
  const char* remedy;
};

BackEnd open_back_end(const SharedLibrary& library, const Lapack* (*make)(const SharedLibrary&),
                      const char* remedy) {
  return {library, library.is_open() ? make(library) : nullptr, remedy};
}

const Lapack* new_onemkl(const SharedLibrary& library) {
  return library.function<const Lapack*>("usmarray_onemkl_lapack")();
}

const BackEnd& find_back_end(const Operation& op) {
  const SharedLibrary* blas = blas_of(op.device());
  switch (vendor_of(op.device())) {
    case Vendor::openblas: {
      static const BackEnd openblas =
          open_back_end(*blas, new_openblas, "install OpenBLAS with pip install scipy-openblas64");
      return openblas;
    }
    case Vendor::nvidia: {
      preload_library("cusolver");
      static const BackEnd nvidia = open_back_end(
          *new SharedLibrary{"libcusolver.so.12", "libcusolver.so.11"}, new_cusolver,
          "install cuSOLVER with usmarray's extra [cuda13], or [cuda12] for a driver before 580");
      return nvidia;
    }
    case Vendor::intel: {
      static const BackEnd intel = open_back_end(*new SharedLibrary{"libusmarray_onemkl_lapack.so"},
                                                 new_onemkl, "install oneMKL with usmarray's extra [intel]");
      return intel;
    }
    default:
      fail<DeviceError>(op, "this takes a vendor's library, but USMARRAY_VENDOR is \"none\"; unset it");
  }
}

const BackEnd& installed_back_end(const Operation& op) {
  const BackEnd& found = find_back_end(op);
  if (!found.lapack)
    fail<DeviceError>(op, "{} lacks the library for this ({}); {}", op.device().str(), found.library.error(),
                      found.remedy);
  return found;
}

}  // namespace

const Lapack& lapack(const Operation& op) { return *installed_back_end(op).lapack; }

std::string library_path(const Device& device) {
  return installed_back_end(Operation::placed("linalg", {.device = device})).library.path();
}

}  // namespace usmarray::linalg
