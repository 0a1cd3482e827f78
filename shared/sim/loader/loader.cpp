#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#ifdef __ELF__
#include <link.h>
#endif

#include <backstep/loader.hpp>

#include "base/utf8_path.hpp"
#include "sim/game/game_table.hpp"

namespace backstep {
namespace {

using EntryPoint = decltype(&backstep_game);

constexpr const char* entry_point_name = "backstep_game";

/// An ELF loader does not check this, and dies of SIGBUS when it reaches the part that is missing.
bool is_cut_short([[maybe_unused]] const std::filesystem::path& file) {
#ifdef __ELF__
  std::ifstream stream(file, std::ios::binary);
  ElfW(Ehdr) header{};
  if (!stream.read(reinterpret_cast<char*>(&header), sizeof header)) return false;
  // The table of sections comes last.
  const std::uint64_t size = header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize;
  return std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG) &&
         header.e_ehsize == sizeof header &&
         std::cmp_less(std::streamoff{stream.seekg(0, std::ios::end).tellg()}, size);
#else
  return false;
#endif
}

/// Null if the library lacks one.
Expected<EntryPoint> load_entry_point(const std::filesystem::path& file) {
  if (is_cut_short(file)) return Error{ErrorCode::damaged, "the file is incomplete"};
#ifdef _WIN32
  const HMODULE library = LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (library == nullptr) {
    return Error{ErrorCode::io, std::system_category().message(static_cast<int>(GetLastError()))};
  }
  void* const symbol = reinterpret_cast<void*>(GetProcAddress(library, entry_point_name));
#else
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the C library keeps the message for each thread.
  if (library == nullptr) return Error{ErrorCode::io, dlerror()};
  void* const symbol = dlsym(library, entry_point_name);
#endif
  return reinterpret_cast<EntryPoint>(symbol);
}

}  // namespace

Expected<BackstepGame> load_game(const std::string& path) {
  const std::string cannot_load = "cannot load the game '" + path + "': ";
  // With a bare file name, the system would search its own folders instead of this one.
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(utf8_path(path), error);
  if (error) {
    const bool is_absent = error == std::errc::no_such_file_or_directory;
    return Error{is_absent ? ErrorCode::not_found : ErrorCode::io, cannot_load + error.message()};
  }
  const Expected<EntryPoint> entry = load_entry_point(file);
  if (!entry) return Error{entry.error().code, cannot_load + entry.error().message};
  const BackstepGame* const table = *entry != nullptr ? (*entry)() : nullptr;
  if (table == nullptr) {
    return Error{
        ErrorCode::invalid_argument,
        "'" + path +
            "' exports no game: put BACKSTEP_EXPORT_GAME(YourGame) in one of its source files"};
  }
  return read_game_table(table);
}

}  // namespace backstep
