#include "code_object/code_image.h"
#include "code_object/elf_file.h"
#include "support/files.h"
#include "support/text.h"

#include <wavejit/code_object.h>
#include <wavejit/error.h>
#include <wavejit/tuning.h>

#include <algorithm>

namespace wavejit {

CodeObject::CodeObject(std::shared_ptr<const detail::CodeImage> image,
                       std::shared_ptr<const CompileReport> report)
    : image_(std::move(image)), report_(std::move(report)) {}

CodeObject CodeObject::from_bytes(std::string bytes) {
  if (is_elf_object(bytes))
    throw ParseError("the input is a relocatable object, not a code object. A compile links it.");
  return {std::make_shared<const detail::CodeImage>(read_code_image(std::move(bytes))), nullptr};
}

CodeObject CodeObject::from_file(const std::filesystem::path& path) {
  try {
    return from_bytes(read_file(path));
  } catch (const ParseError& error) {
    throw ParseError(formatted("{}: {}", path.string(), error.what()), 0, 0, error.kernel());
  }
}

std::string_view CodeObject::bytes() const { return image_->bytes; }
const std::string& CodeObject::arch() const { return image_->arch; }
unsigned CodeObject::code_object_version() const { return image_->version; }
const std::vector<KernelInfo>& CodeObject::kernels() const { return image_->kernels; }
const std::vector<GlobalInfo>& CodeObject::globals() const { return image_->globals; }

const KernelInfo& CodeObject::kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels(), name, &KernelInfo::name);
  if (found != kernels().end()) return *found;
  std::vector<std::string> names;
  for (const KernelInfo& other : kernels()) names.push_back(other.name);
  throw OptionError(formatted("there is no kernel {}; the code object has {}", in_quotes(name),
                              names.empty() ? "none" : list_in_quotes(names)));
}

CodeObject CodeObject::with_dynamic_lds(std::uint32_t bytes) const {
  auto image = std::make_shared<detail::CodeImage>(*image_);
  for (KernelInfo& kernel : image->kernels) {
    kernel.dynamic_lds_bytes = bytes;
    kernel.occupancy = explain_occupancy(arch(), kernel).waves;
  }
  return {std::move(image), report_};
}

void CodeObject::save(const std::filesystem::path& path) const { write_file(path, bytes()); }

}  // namespace wavejit
