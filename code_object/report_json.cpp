#include "support/json.h"
#include "support/kernel_fields.h"

#include <wavejit/code_object.h>
#include <wavejit/tuning.h>

#include <set>

namespace wavejit {
namespace {

template <class Number>
void write_field(JsonWriter& json, const char* name, const Number& value) {
  json.attribute(name, value);
}

void write_field(JsonWriter& json, const char* name, const std::string& text) {
  json.attribute(name, json_text(text));
}

void write_field(JsonWriter& json, const char* name, const std::vector<std::string>& texts) {
  json.attributeArray(name, [&] {
    for (const std::string& text : texts) json.value(json_text(text));
  });
}

void write_field(JsonWriter& json, const char* name,
                 const std::optional<std::array<std::uint32_t, 3>>& block) {
  json.attribute(name, block ? llvm::json::Value(llvm::json::Array(*block)) : nullptr);
}

void write_field(JsonWriter& json, const char* name, const std::vector<ArgumentInfo>& arguments) {
  write_objects(json, name, arguments, [&](const ArgumentInfo& argument) {
    write_field(json, "name", argument.name);
    write_field(json, "kind", argument.kind);
    write_field(json, "type", argument.type);
    write_field(json, "offset", argument.offset);
    write_field(json, "size", argument.size);
    if (argument.fixed_bits) write_field(json, "fixed_bits", *argument.fixed_bits);
    if (argument.alignment != 0) write_field(json, "alignment", argument.alignment);
    if (argument.no_alias) write_field(json, "no_alias", true);
  });
}

void write_kernels(JsonWriter& json, const CodeObject& code) {
  const CompileReport* report = code.report();
  std::set<std::string_view> compiled;
  if (report != nullptr)
    compiled.insert(report->compiled_kernels.begin(), report->compiled_kernels.end());
  write_objects(json, "kernels", code.kernels(), [&](const KernelInfo& kernel) {
    for_each_field(kernel, [&](const auto& row, const auto& value) {
      if (row.is_reported) write_field(json, row.name, value);
    });
    const Occupancy occupancy = explain_occupancy(code.arch(), kernel);
    write_field(json, "max_occupancy", occupancy.max_waves);
    write_field(json, "occupancy_limit", json_text(to_string(occupancy.limit)));
    write_field(json, "excess_vgprs", occupancy.excess_vgprs);
    write_field(json, "excess_sgprs", occupancy.excess_sgprs);
    write_field(json, "excess_lds_bytes", occupancy.excess_lds_bytes);
    if (report != nullptr) write_field(json, "cached", !compiled.contains(kernel.name));
  });
}

void write_notes(JsonWriter& json, const CompileReport& report) {
  write_field(json, "remarks", report.remarks);
  write_objects(json, "repairs", report.repairs, [&](const RepairAttempt& attempt) {
    write_field(json, "kernel", attempt.kernel);
    write_field(json, "change", attempt.change);
    write_field(json, "scratch_bytes", attempt.scratch_bytes);
    write_field(json, "vgprs", attempt.vgprs);
    write_field(json, "occupancy", attempt.occupancy);
    write_field(json, "kept", attempt.kept);
  });
  write_field(json, "warnings", report.warnings);
  json.attributeObject("timings_ms", [&] {
    for (const auto& [stage, time] : report.timings_ms) write_time(json, stage, time);
  });
}

}  // namespace

std::string_view to_string(CacheStatus status) {
  switch (status) {
  case CacheStatus::miss: return "miss";
  case CacheStatus::partial: return "partial";
  case CacheStatus::memory: return "memory";
  case CacheStatus::disk: return "disk";
  case CacheStatus::remote: return "remote";
  case CacheStatus::off: break;
  }
  return "off";
}

std::string
CodeObject::to_json(const std::map<std::string, std::optional<std::string>>& labels) const {
  return json_object([&](JsonWriter& json) {
    write_field(json, "arch", arch());
    write_field(json, "code_object_version", code_object_version());
    if (report_) {
      write_field(json, "key", report_->key);
      write_field(json, "cache", json_text(to_string(report_->cache)));
      write_field(json, "partitions", report_->partitions);
    }
    write_kernels(json, *this);
    write_objects(json, "globals", globals(), [&](const GlobalInfo& global) {
      write_field(json, "name", global.name);
      write_field(json, "size", global.size);
    });
    if (report_) write_notes(json, *report_);
    for (const auto& [name, text] : labels) json.attribute(name, text ? json_text(*text) : nullptr);
  });
}

}  // namespace wavejit
