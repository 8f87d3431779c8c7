// Intel's CPU driver 2025.3 gets our versions of two functions that it imports. This can go when all these
// are mended:
// - It calls getenv at every launch, on a thread of its own, and so crashes if the program changes its
//   environment while work is queued.
// - It ignores a container's quota, and takes the number of its threads only from a variable, as it makes
//   its first context.
// - It pins its threads to the first cores, for which processes with a few threads each would fight.
#include <link.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/threads.hpp"
#include "runtime/workarounds/workarounds.hpp"

namespace usmarray::runtime {
namespace {

constexpr const char* asked_at_each_launch = "OCLBACKEND_PLUGINS";
constexpr const char* thread_count = "DPCPP_CPU_NUM_CUS";
constexpr Elf64_Addr page_size = 4 << 10;

// Set before the driver can ask, and never freed.
char* plugins = nullptr;
char* threads = nullptr;

char* driver_getenv(const char* name) {
  if (std::string_view{name} == asked_at_each_launch) return plugins;
  char* value = std::getenv(name);
  return !value && std::string_view{name} == thread_count ? threads : value;
}

/// It names a thread to pin it, and moves its own only for a moment.
int driver_setaffinity(pid_t thread, std::size_t bytes, const cpu_set_t* cores) {
  return thread == 0 ? sched_setaffinity(thread, bytes, cores) : 0;
}

struct LoadedLibrary {
  Elf64_Addr base;
  std::span<const Elf64_Phdr> segments;

  /// Its first address and the one past its last; empty if there is no such segment.
  std::pair<Elf64_Addr, Elf64_Addr> segment(Elf64_Word type) const {
    const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
    if (found == segments.end()) return {};
    return {base + found->p_vaddr, base + found->p_vaddr + found->p_memsz};
  }

  /// An entry of the dynamic section, or 0. The loader has added `base` to the addresses.
  Elf64_Xword dynamic(Elf64_Sxword tag) const {
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(segment(PT_DYNAMIC).first);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  /// Where it keeps the address of a function that it imports, or 0.
  Elf64_Addr slot_of(std::string_view function) const {
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(dynamic(DT_STRTAB));
    const std::span imports{reinterpret_cast<const Elf64_Rela*>(dynamic(DT_JMPREL)),
                            dynamic(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
    for (const Elf64_Rela& entry : imports) {
      if (names + symbols[ELF64_R_SYM(entry.r_info)].st_name == function) return base + entry.r_offset;
    }
    return 0;
  }
};

template <class Function>
void replace_import(const LoadedLibrary& library, std::string_view name, Function* ours) {
  const Elf64_Addr slot = library.slot_of(name);
  auto* its_page = reinterpret_cast<void*>(slot & -page_size);
  if (slot == 0 || mprotect(its_page, page_size, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref{*reinterpret_cast<Function**>(slot)} = ours;  // another library's work may be running
  const auto [first, end] = library.segment(PT_GNU_RELRO);
  if (first <= slot && slot < (end & -page_size)) mprotect(its_page, page_size, PROT_READ);
}

}  // namespace

std::optional<dl_phdr_info> find_cpu_driver() {
  const auto visit = [](dl_phdr_info* library, std::size_t, void* found) {
    *static_cast<dl_phdr_info*>(found) = *library;
    return int{std::string_view{library->dlpi_name}.find("libintelocl.so") != std::string_view::npos};
  };
  dl_phdr_info driver{};
  return dl_iterate_phdr(visit, &driver) != 0 ? std::optional{driver} : std::nullopt;
}

void replace_cpu_drivers_imports() {
  if (const char* value = std::getenv(asked_at_each_launch)) plugins = strdup(value);
  if (const std::optional limit = thread_limit()) threads = strdup(std::to_string(*limit).c_str());
  const std::optional found = find_cpu_driver();
  if (!found) return;
  const LoadedLibrary driver{found->dlpi_addr, {found->dlpi_phdr, found->dlpi_phnum}};
  replace_import(driver, "getenv", driver_getenv);
  if (threads) replace_import(driver, "sched_setaffinity", driver_setaffinity);
}

}  // namespace usmarray::runtime
