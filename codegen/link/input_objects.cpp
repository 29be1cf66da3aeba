#include "codegen/link/input_objects.h"

#include "code_object/code_image.h"
#include "code_object/elf_file.h"
#include "code_object/note.h"
#include "codegen/link/link.h"
#include "codegen/prepare/printf_calls.h"
#include "support/text.h"
#include "target/target_match.h"

#include <wavejit/error.h>

#include <set>

namespace wavejit {
namespace {

/// LLD would link such a call, and the callee could then use registers that the wave was not given.
void refuse_calls_between(const std::vector<std::string>& objects) {
  std::set<std::string_view> functions;
  for (const std::string& object : objects)
    for (const ElfFile::Symbol& symbol : ElfFile(object).symbols())
      if (symbol.is_function && symbol.is_exported) functions.insert(symbol.name);
  for (const std::string& object : objects)
    for (const std::string_view name : ElfFile(object).undefined_names())
      if (functions.contains(name))
        throw LinkError(formatted("{} is called from another object, whose kernels were given "
                                  "their registers without it. Give both as LLVM IR.",
                                  in_quotes(name)));
}

void add_printf_formats(const std::string& object, std::vector<std::string>& formats) {
  for (const ElfFile::Note& note : ElfFile(object).metadata_notes()) {
    const NoteValue root = NoteValue::parse(note.metadata);
    for (const NoteValue& format : root["amdhsa.printf"].items())
      if (!llvm::is_contained(formats, format.text())) formats.emplace_back(format.text());
  }
}

}  // namespace

Plan link_input_objects(std::vector<std::string> objects, std::string_view arch) {
  refuse_calls_between(objects);
  Plan plan;
  LinkRequest request;
  for (std::string& object : objects) {
    const detail::CodeImage image = read_code_image(object);
    const bool is_first = request.objects.empty();
    if (is_first) plan.target = parse_target_id(image.arch);
    if (is_first ? !arch.empty() && !targets_agree(image.arch, arch)
                 : parse_target_id(image.arch) != plan.target)
      refuse_other_target("an object", image.arch,
                          is_first ? std::string(arch) : plan.target.str());
    for (const KernelInfo& kernel : image.kernels) plan.kernels.push_back({kernel.name});
    add_printf_formats(object, request.printf_formats);
    request.objects.push_back({std::move(object)});
  }
  check_printf_numbers(request.printf_formats);
  plan.linked = link_objects(std::move(request));
  return plan;
}

}  // namespace wavejit
