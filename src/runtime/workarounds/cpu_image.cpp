#include "runtime/workarounds/cpu_image.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "runtime/process.hpp"
#include "runtime/thread_pool.hpp"

namespace usmarray::runtime {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::uint32_t known_version = 23;
constexpr std::size_t most_kernel_bytes = 2048;
constexpr std::size_t word = sizeof(std::size_t);

/// What is thrown within this file for anything unexpected.
struct Unknown {};

void expect(bool condition) {
  if (!condition) throw Unknown{};
}

Bytes part(Bytes bytes, std::size_t offset, std::size_t size) {
  expect(offset <= bytes.size() && size <= bytes.size() - offset);
  return bytes.subspan(offset, size);
}

template <class T>
T read(Bytes bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, part(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

template <class T>
std::vector<T> table(Bytes bytes) {
  std::vector<T> rows(bytes.size() / sizeof(T));
  std::ranges::copy(bytes.first(rows.size() * sizeof(T)), reinterpret_cast<std::byte*>(rows.data()));
  return rows;
}

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

struct Elf {
  Bytes file;
  Elf64_Ehdr header = read<Elf64_Ehdr>(file, 0);
  std::vector<Elf64_Shdr> sections =
      table<Elf64_Shdr>(part(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));

  Bytes contents(std::size_t section) const {
    expect(section < sections.size());
    return part(file, sections[section].sh_offset, sections[section].sh_size);
  }

  std::string_view string(std::size_t section, std::size_t offset) const {
    const std::string_view strings = text_of(contents(section));
    expect(offset < strings.size());
    return strings.substr(offset, strings.find('\0', offset) - offset);
  }

  Bytes contents(std::string_view name) const {
    const auto found = std::ranges::find(
        sections, name, [&](const Elf64_Shdr& each) { return string(header.e_shstrndx, each.sh_name); });
    return contents(found - sections.begin());
  }
};

void prefetch(const char* address, std::size_t count, std::size_t size) {
  for (std::size_t done = 0; done < count * size; done += 64) __builtin_prefetch(address + done);
}

/// The driver has loaded its mathematical functions, which our calls must share to give the same results.
void* imported(const std::string& name) {
  if (name == "__lprefetch") return reinterpret_cast<void*>(prefetch);
  if (name == "memcpy" || name == "memset") return dlsym(RTLD_DEFAULT, name.c_str());
  void* mathematics = dlopen(name.starts_with("__ocl_svml_z0") ? "libocl_svml_z0.so" : "libocl_svml_l9.so",
                             RTLD_NOW | RTLD_NOLOAD);
  void* address = mathematics ? dlsym(mathematics, name.c_str()) : nullptr;
  expect(address != nullptr);
  return address;
}

using Symbols = std::map<std::string, std::byte*, std::less<>>;

/// Loads a relocatable object for good, and returns its functions. Its sections stay where they are in the
/// file.
Symbols load(const Elf& object) {
  void* const memory =
      mmap(nullptr, object.file.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  expect(memory != MAP_FAILED);
  std::ranges::copy(object.file, static_cast<std::byte*>(memory));
  const auto address_in = [&](std::size_t section, std::size_t offset, std::size_t size) {
    return static_cast<std::byte*>(memory) +
           (part(object.contents(section), offset, size).data() - object.file.data());
  };

  Symbols functions;
  std::vector<std::byte*> addresses;
  for (const Elf64_Shdr& section : object.sections) {
    expect(!(section.sh_flags & SHF_WRITE) &&
           section.sh_offset % std::max<std::size_t>(section.sh_addralign, 1) == 0);
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const auto& symbol : table<Elf64_Sym>(object.contents(&section - object.sections.data()))) {
      const std::string name{object.string(section.sh_link, symbol.st_name)};
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) {
        addresses.push_back(
            symbol.st_shndx == SHN_ABS || name.empty() ? nullptr : static_cast<std::byte*>(imported(name)));
      } else {
        addresses.push_back(functions[name] = address_in(symbol.st_shndx, symbol.st_value, 0));
      }
    }
  }
  for (const Elf64_Shdr& section : object.sections) {
    if (section.sh_type != SHT_RELA) continue;
    for (const auto& [offset, info, addend] :
         table<Elf64_Rela>(object.contents(&section - object.sections.data()))) {
      expect(ELF64_R_TYPE(info) == R_X86_64_64 && ELF64_R_SYM(info) < addresses.size());
      const std::byte* value = addresses[ELF64_R_SYM(info)] + addend;
      std::memcpy(address_in(section.sh_info, offset, word), static_cast<const void*>(&value), word);
    }
  }
  expect(mprotect(memory, object.file.size(), PROT_READ | PROT_EXEC) == 0);
  return functions;
}

std::byte* find_function(Bytes object, std::string_view name) {
  static GlobalMutex& mutex = *new GlobalMutex;
  static auto& loaded = *new std::map<std::size_t, Symbols>;  // by the hash of the object
  const std::lock_guard lock{mutex};
  const std::size_t key = std::hash<std::string_view>{}(text_of(object));
  const Symbols& functions = loaded.contains(key) ? loaded[key] : loaded[key] = load({object});
  const auto found = functions.find(name);
  expect(found != functions.end());
  return found->second;
}

/// In the section .ocl.meta, a kernel's name is followed by a word, a count, and these.
struct Argument {
  enum : std::uint32_t { by_value = 7, local_memory = 8 };

  std::uint32_t type;
  std::uint32_t size;
  std::uint32_t unknown;
  std::uint32_t offset;

  bool operator==(const Argument&) const = default;
};

}  // namespace

std::optional<LinkedKernel> LinkedKernel::link(Bytes image, std::string_view name,
                                               std::size_t kernel_bytes) try {
  const Elf file{image};
  expect(read<std::uint32_t>(file.contents(".ocl.ver"), 0) == known_version &&
         kernel_bytes <= most_kernel_bytes);
  const Bytes meta = file.contents(".ocl.meta");
  const std::size_t found = text_of(meta).find(std::string{name} + '\0');
  expect(found != std::string_view::npos);
  const std::size_t start = found + name.size() + 1 + word;
  const auto count = read<std::uint32_t>(meta, start);
  const auto size = static_cast<std::uint32_t>(kernel_bytes);
  const std::array known{Argument{Argument::by_value, size, 0, 0},
                         Argument{Argument::local_memory, word, 0, size},
                         Argument{Argument::by_value, word, 0, size + std::uint32_t{word}}};
  expect(count >= 1 && count <= known.size() && size % word == 0);
  expect(std::ranges::equal(table<Argument>(part(meta, start + sizeof count, count * sizeof(Argument))),
                            std::span{known}.first(count)));

  LinkedKernel kernel;
  kernel.entry_ = reinterpret_cast<decltype(entry_)>(find_function(file.contents(".ocl.obj"), name));
  kernel.kernel_bytes_ = kernel_bytes;
  kernel.further_arguments_ = count - 1;
  return kernel;
} catch (const Unknown&) {
  return std::nullopt;
}

void LinkedKernel::run(const void* kernel, std::size_t local_bytes, std::size_t groups,
                       std::size_t items) const {
  // After the arguments: the dimensions and the offset; the sizes of the range, a group, the last group and
  // the grid; two pointers that our kernels do not use; and those sizes again.
  const std::array<std::size_t, 12> sizes{groups * items, 1, 1, items, 1, 1, items, 1, 1, groups, 1, 1};
  alignas(64) std::array<std::size_t, most_kernel_bytes / word + 32> arguments;
  std::memcpy(arguments.data(), kernel, kernel_bytes_);
  auto* next = std::copy_n(std::array<std::size_t, 2>{local_bytes, 1}.data(), further_arguments_,
                           arguments.data() + kernel_bytes_ / word);
  next = std::ranges::copy(sizes, std::ranges::copy(std::array<std::size_t, 4>{1}, next).out).out;
  std::ranges::copy(sizes, std::fill_n(next, 2, 0));

  // The caller may flush subnormal numbers or round another way, which the driver's threads do not.
  constexpr unsigned flags = _MM_EXCEPT_MASK;
  const unsigned callers_mode = _mm_getcsr();
  const bool is_usual = (callers_mode & ~flags) == _MM_MASK_MASK;
  if (!is_usual) _mm_setcsr(_MM_MASK_MASK);
  parallel_for(static_cast<std::int64_t>(groups), [&](std::size_t group) {
    entry_(arguments.data(), std::array<std::size_t, 4>{group}.data());
  });
  if (!is_usual) _mm_setcsr(callers_mode);
}

}  // namespace usmarray::runtime
