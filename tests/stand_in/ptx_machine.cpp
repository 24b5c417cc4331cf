// A block's threads run one after another, each up to its next barrier. The order is reversed from block to block, and
// registers and memory start as rubbish, so that code which relies on either goes wrong.

#include <algorithm>
#include <cstring>

#include "stand_in/ptx.hpp"

namespace stand_in::ptx {
namespace {

constexpr bits rubbish = 0xdbdbdbdbdbdbdbdb;
constexpr std::size_t has_left = ~std::size_t{0};

struct thread {
  std::vector<bits> registers;
  std::vector<std::byte> local;
  std::size_t next = 0;
};

class machine {
 public:
  machine(const program& kernel, grid launch, const std::function<std::span<std::byte>(bits)>& find)
      : kernel_(kernel),
        grid_(std::move(launch)),
        find_(find),
        threads_(std::size_t{grid_.threads[0]} * grid_.threads[1] * grid_.threads[2]) {}

  void run_block(const std::array<unsigned, 3>& block) {
    shared_.assign(grid_.shared_bytes, std::byte{0xdb});
    for (std::size_t k = 0; k < threads_.size(); ++k) start(threads_[k], k, block);
    if ((block[0] + block[1]) % 2 == 0) std::ranges::reverse(threads_);
    while (threads_.front().next != has_left) {
      for (thread& each : threads_) run_phase(each);
      if (!std::ranges::all_of(threads_, [&](const thread& each) { return each.next == threads_.front().next; }))
        throw error("a block's threads do not all come to the same barrier");
    }
  }

 private:
  void start(thread& own, std::size_t number, const std::array<unsigned, 3>& block) const {
    own.next = 0;
    own.local.assign(kernel_.local_bytes, std::byte{0xdb});
    own.registers.assign(kernel_.slots, rubbish);
    own.registers[zero_slot] = 0;
    for (unsigned d = 0; d < 3; number /= grid_.threads[d++]) {
      own.registers[tid_slot + d] = number % grid_.threads[d];
      own.registers[ntid_slot + d] = grid_.threads[d];
      own.registers[ctaid_slot + d] = block[d];
      own.registers[nctaid_slot + d] = grid_.blocks[d];
    }
  }

  std::byte* locate(thread& own, const instruction& in, bits address, std::size_t size) {
    space where = in.in;
    if (where == space::generic) {
      where = address >> 40 == 1 ? space::shared : address >> 40 == 2 ? space::local : space::global;
      if (where != space::global) address %= shared_window;
      if (where == space::local && in.what == instruction::kind::atomic) throw error(in.text + "is on local memory");
    }
    if (address % size != 0) throw error(in.text + "has a misaligned address");
    const auto from = [&](std::span<std::byte> all) { return all.subspan(std::min(address, all.size())); };
    const std::span<std::byte> bytes = where == space::global   ? find_(address)
                                       : where == space::shared ? from(shared_)
                                       : where == space::local
                                           ? from(own.local)
                                           : from(std::as_writable_bytes(std::span(grid_.parameters)));
    if (bytes.size() < size) throw error(in.text + "has an illegal address");
    return bytes.data();
  }

  void access(thread& own, const instruction& in) {
    const auto value = [&](std::size_t k) { return own.registers[in.operands[k].slot] + in.operands[k].constant; };
    const std::size_t size = in.of.width / 8;
    const auto read = [&](const std::byte* element) {
      bits held = 0;
      std::memcpy(&held, element, size);
      return in.of.fit(held);
    };
    const auto write = [&](std::byte* element, bits content) { std::memcpy(element, &content, size); };
    const std::size_t count = in.operands.size() - 1;
    if (in.what == instruction::kind::atomic) {
      std::byte* const element = locate(own, in, value(1), size);
      const bits held = read(element);
      write(element, in.result(held, value(2), value(count), 0));
      own.registers[in.operands[0].slot] = held;
    } else if (in.what == instruction::kind::load) {
      const std::byte* const first = locate(own, in, value(count), count * size);
      for (std::size_t k = 0; k < count; ++k) own.registers[in.operands[k].slot] = read(first + k * size);
    } else {
      std::byte* const first = locate(own, in, value(0), count * size);
      for (std::size_t k = 0; k < count; ++k) write(first + k * size, value(k + 1));
    }
  }

  void run_phase(thread& own) {
    bits* const registers = own.registers.data();
    for (;;) {
      const instruction& in = kernel_.code[own.next++];
      if (((registers[in.guard] & 1) != 0) != in.runs_if) continue;
      const operand* const operands = in.operands.data();
      const auto value = [&, count = in.operands.size()](std::size_t k) {
        return k < count ? registers[operands[k].slot] + operands[k].constant : 0;
      };
      switch (in.what) {
        case instruction::kind::compute:
          registers[operands[0].slot] = in.result(value(1), value(2), value(3), value(4));
          break;
        case instruction::kind::unpack: {
          const bits whole = value(2);
          registers[operands[0].slot] = in.of.fit(whole);
          registers[operands[1].slot] = in.of.fit(whole >> in.of.width);
          break;
        }
        case instruction::kind::branch: own.next = operands[0].constant; break;
        case instruction::kind::barrier: return;
        case instruction::kind::leave: own.next = has_left; return;
        default: access(own, in);
      }
    }
  }

  const program& kernel_;
  grid grid_;
  const std::function<std::span<std::byte>(bits)>& find_;
  std::vector<thread> threads_;
  std::vector<std::byte> shared_;
};

}  // namespace

void run(const program& kernel, const grid& launch, const std::function<std::span<std::byte>(bits address)>& find) {
  if (bits{launch.threads[0]} * launch.threads[1] * launch.threads[2] > kernel.most_threads)
    throw error("a block has more threads than the kernel allows");
  machine card(kernel, launch, find);
  for (unsigned z = launch.blocks[2]; z-- > 0;) {
    for (unsigned y = launch.blocks[1]; y-- > 0;) {
      for (unsigned x = launch.blocks[0]; x-- > 0;) card.run_block({x, y, z});
    }
  }
}

}  // namespace stand_in::ptx
