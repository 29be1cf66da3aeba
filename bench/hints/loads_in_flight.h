// A static measure of how many loads a kernel's loops keep in flight, read from its machine code.
#pragma once

#include <wavejit/tuning.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace wavejit::bench {

/// The kernel's instructions and labels, without their comments.
inline std::vector<std::string> code_lines(const CodeObject& code, std::string_view kernel) {
  std::vector<std::string> lines;
  std::istringstream listing(disassemble(code, kernel));
  std::string line;
  std::getline(listing, line);  // the kernel's name
  while (std::getline(listing, line)) {
    line.erase(std::min(line.find(';'), line.size()));
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(line.substr(line.find_first_not_of(' ')));
  }
  return lines;
}

inline std::size_t count_instructions(const CodeObject& code, std::string_view kernel) {
  return static_cast<std::size_t>(std::ranges::count_if(
      code_lines(code, kernel), [](const std::string& line) { return !line.ends_with(':'); }));
}

struct LoadsInFlight {
  unsigned before_first_wait = 0;
  unsigned peak = 0;
};

/// How many vector loads may still be in flight after this instruction, if it waits for any.
inline std::optional<unsigned> loads_left_by(const std::string& line) {
  if (line.starts_with("s_wait_loadcnt ")) return std::stoul(line.substr(15), nullptr, 0);
  if (line.starts_with("s_wait_loadcnt_dscnt "))
    return std::stoul(line.substr(21), nullptr, 0) >> 8U;
  const std::size_t field = line.find("vmcnt(");
  if (!line.starts_with("s_waitcnt") || field == std::string::npos) return std::nullopt;
  return std::stoul(line.substr(field + 6));
}

inline LoadsInFlight count_in_loop(std::span<const std::string> body) {
  LoadsInFlight counts;
  unsigned in_flight = 0;
  bool waited = false;
  for (const std::string& line : body) {
    if (line.starts_with("global_load") || line.starts_with("flat_load") ||
        line.starts_with("buffer_load")) {
      counts.peak = std::max(counts.peak, ++in_flight);
      if (!waited) counts.before_first_wait = in_flight;
    } else if (const auto left = loads_left_by(line); left && *left < in_flight) {
      in_flight = *left;
      waited = true;
    }
  }
  return counts;
}

/// The figures of the kernel's best loop. A loop runs from a label to a branch back to it.
inline LoadsInFlight loads_in_flight(const CodeObject& code, std::string_view kernel) {
  const std::vector<std::string> lines = code_lines(code, kernel);
  std::map<std::string, std::size_t> labels;
  LoadsInFlight best;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].ends_with(':')) labels[lines[i].substr(0, lines[i].size() - 1)] = i;
    const auto start = labels.find(lines[i].substr(lines[i].rfind(' ') + 1));
    if (start == labels.end()) continue;
    const LoadsInFlight loop = count_in_loop({&lines[start->second], &lines[i]});
    if (loop.peak > best.peak) best = loop;
  }
  return best;
}

}  // namespace wavejit::bench
