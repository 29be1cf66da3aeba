// A module's files are named INPUT-KEY.*, and a unit's KERNEL-KEY.*, where KEY is the start of the
// cache key. So an edited dump stops matching as soon as its source or options change.
#pragma once

#include "codegen/prepare/plan.h"
#include "codegen/unit/unit.h"
#include "jit/request.h"
#include "jit/settings.h"
#include "support/log.h"

#include <filesystem>
#include <optional>
#include <string_view>

namespace wavejit {

/// A name as part of a file's name: no separator, no leading dot, and not too long.
std::string file_name_part(std::string_view name);

std::string unit_stem(const Unit& unit, const Key& key);

/// Writes the dumps that are switched on. A dump that cannot be written costs a warning.
class Dumps {
public:
  Dumps(const DumpSettings& settings, const Log& log) : settings_(settings), log_(log) {}

  void input(const Request& request, std::string_view bytes) const;
  void split(const Request& request, const Plan& plan) const;
  void unit(std::string_view stem, const UnitListings& listings) const;
  void hsaco(const Request& request, std::string_view bytes) const;

private:
  void write(std::string_view stem, std::string_view suffix, std::string_view bytes) const;

  const DumpSettings& settings_;
  const Log& log_;
};

struct EditedDump {
  std::filesystem::path path;
  UnitForm form;
};

/// The unit's optimised IR or GCN in `folder`; if both are there, the one changed last.
std::optional<EditedDump> find_edited_dump(const std::filesystem::path& folder,
                                           std::string_view stem);

}  // namespace wavejit
