// Prints an operator, a config and the median processor time of one call, in microseconds.
#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "support.hpp"

using namespace opmatrix;

/** Makes the compiler assume that the value is read and changed, so nothing is folded or hoisted out of the loop. */
template <typename T>
void escape(const T& value) { asm volatile("" : : "r"(&value) : "memory"); }

template <typename Validate, typename... Arguments>
void measure(const char* op, const char* config, Validate validate, Arguments... arguments) {
    constexpr int kCalls = 200000;
    std::array<double, 15> times;
    for (double& time : times) {
        const std::clock_t start = std::clock();
        for (int call = 0; call < kCalls; ++call) {
            (escape(arguments), ...);
            const auto result = validate(arguments...);
            escape(result);
            if (!result) std::abort();
        }
        time = 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kCalls;
    }
    std::sort(times.begin(), times.end());
    std::printf("%s\t%s\t%f\n", op, config, times[times.size() / 2]);
}

int main() {
    const Capabilities device = Capabilities::only({"fp16"});
    const Shape image{1, 56, 56, 64}, filters{64, 3, 3, 64};
    const DataType f32 = DataType::kF32, f16 = DataType::kF16, q8 = DataType::kQASYMM8;
    const std::vector<float> scales(64, 0.25f);
    Conv2dAttributes same;
    same.padding = {1, 1, 1, 1};

    measure("conv2d", "F32, 3x3, with bias", validate_conv2d, Tensor(f32, image), Tensor(f32, filters),
            Tensor(f32, {64}), Output(f32, image), same, device);
    measure("conv2d", "QASYMM8, 64 scales", validate_conv2d, Tensor(q8, image, 0.5, 128),
            Tensor(DataType::kQSYMM8_PER_CHANNEL, filters, {scales.data(), scales.size()}),
            Tensor(DataType::kS32, {64}), Output(q8, image, 0.5, 128), same, device);
    measure("add", "F32, rank 4", validate_add, Tensor(f32, image), Tensor(f32, image), Output(f32, image),
            AddAttributes(), device);
    measure("add", "F16, broadcast", validate_add, Tensor(f16, image), Tensor(f16, {64}), Output(), AddAttributes(),
            device);
    measure("add", "QASYMM8, rank 4", validate_add, Tensor(q8, image, 0.5, 128), Tensor(q8, image, 0.25, 3),
            Output(q8, image, 0.5, 128), AddAttributes(), device);
}
