// All JSON is written by LLVM's writer, through these.
#pragma once

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace wavejit {

using JsonWriter = llvm::json::OStream;

/// One object, with the attributes that `write` gives it, on one line and with no line end.
std::string json_object(llvm::function_ref<void(JsonWriter&)> write);

/// Use it for any text from outside. Invalid UTF-8 becomes U+FFFD.
llvm::json::Value json_text(std::string_view text);

/// An attribute that holds an object for each item. `write(item)` gives that its attributes.
template <class Items, class Write>
void write_objects(JsonWriter& json, llvm::StringRef name, const Items& items, const Write& write) {
  json.attributeArray(name, [&] {
    for (const auto& item : items) json.object([&] { write(item); });
  });
}

/// An attribute that holds a time, to three decimals.
void write_time(JsonWriter& json, llvm::StringRef name, double time);

}  // namespace wavejit
