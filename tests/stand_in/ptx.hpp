#pragma once

// An interpreter of PTX, written from NVIDIA's manual. It shares no code with Yoke's generator or its interpreter, and
// refuses whatever it does not know. That includes all arithmetic that is approximate, flushes to zero, or could be
// fused.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace stand_in::ptx {

using bits = std::uint64_t;

/// Text that is refused, or a thread's fault.
struct error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Such as .s32: the letter is one of b, u, s and f, or p for a predicate.
struct type {
  char letter = 'b';
  unsigned width = 64;

  [[nodiscard]] bool is_float() const { return letter == 'f'; }
  /// The low bits, extended as the type's signedness says.
  [[nodiscard]] bits fit(bits value) const {
    const bits top = value << (64 - width);
    return letter == 's' ? static_cast<bits>(static_cast<std::int64_t>(top) >> (64 - width)) : top >> (64 - width);
  }
};

std::optional<type> type_named(const std::string& name);

/// Its value is a register's plus a constant. Register 0 always holds 0.
struct operand {
  std::uint32_t slot = 0;
  bits constant = 0;
};

/// The registers that a thread starts with. Each of the four after the first is the first of x, y and z.
enum special_slot : std::uint8_t {
  zero_slot,
  tid_slot,
  ntid_slot = tid_slot + 3,
  ctaid_slot = ntid_slot + 3,
  nctaid_slot = ctaid_slot + 3,
  first_free_slot = nctaid_slot + 3
};

enum class space : std::uint8_t { generic, global, shared, local, param };
/// Where a block's and a thread's memory appear among generic addresses.
inline constexpr bits shared_window = bits{1} << 40;
inline constexpr bits local_window = bits{2} << 40;

using formula = std::function<bits(bits, bits, bits, bits)>;

struct instruction {
  enum class kind : std::uint8_t { compute, unpack, load, store, atomic, branch, barrier, leave };

  kind what = kind::compute;
  std::vector<operand> operands{};  ///< In the order of the text, with a vector's one after another.
  type of{};                        ///< Of what is moved.
  space in = space::generic;
  formula result{};  ///< From the operands after the first. An atomic's first is the element.
  std::uint32_t guard = 0;
  bool runs_if = false;  ///< What the guard must be.
  std::string text{};
};

/// The meaning of an opcode such as {"add", "rn", "f32"}, which has those operands. `is_vector` tells for each whether
/// it was in braces.
instruction decode(const std::vector<std::string>& opcode, std::vector<operand> operands,
                   const std::vector<bool>& is_vector);

/// Of an opcode that only computes. Sets how many operands it reads.
formula formula_of(const std::vector<std::string>& opcode, std::size_t& inputs);
formula atomic_formula(const std::string& operation, type of, space in);

struct program {
  std::string entry;
  int version = 0;  ///< 63 for 6.3.
  int target = 0;
  std::size_t parameters = 0;  ///< Each has 64 bits.
  std::size_t local_bytes = 0;
  bits most_threads = 1024;  ///< Of a block.
  std::uint32_t slots = first_free_slot;
  std::vector<instruction> code;
};

/// `place` gives a variable in global memory, which has that content, an address.
program parse(const std::string& text,
              const std::function<bits(const std::string& name, std::vector<std::byte> content)>& place);

struct grid {
  std::array<unsigned, 3> blocks, threads;
  std::size_t shared_bytes;
  std::vector<bits> parameters;
};

/// `find` gives the allocation that has an address, from that address on.
void run(const program& kernel, const grid& launch, const std::function<std::span<std::byte>(bits address)>& find);

}  // namespace stand_in::ptx
