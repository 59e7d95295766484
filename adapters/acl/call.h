// A config in ACL's terms. Its axes run the other way: the innermost is 0.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "arm_compute/core/Error.h"
#include "arm_compute/core/TensorInfo.h"
#include "arm_compute/core/Types.h"
#include "arm_compute/function_info/ActivationLayerInfo.h"

// The config cannot be put to ACL, so that the answer is null.
struct Malformed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Call {
    struct Tensor {
        arm_compute::TensorInfo info;
        int rank;
    };
    std::map<std::string, std::vector<Tensor>> tensors;
    std::map<std::string, std::vector<double>> numbers;  // Lists are flattened.
    std::map<std::string, std::string> choices;

    arm_compute::ITensorInfo *operator[](const char *name);
    arm_compute::ITensorInfo *optional(const char *name);
    std::vector<arm_compute::ITensorInfo *> list(const char *name);
    // Takes a last axis of 2 for the two channels of a complex number.
    arm_compute::ITensorInfo *complex(const char *name);
    int rank(const char *name);

    float number(const char *name, size_t index = 0) const;
    int integer(const char *name, size_t index = 0) const;
    std::vector<int> integers(const char *name) const;
    bool is(const char *name, const char *choice) const;
    template <typename T>
    T choice(const char *name, std::initializer_list<std::pair<const char *, T>> options) const {
        for (const auto &option : options)
            if (is(name, option.first)) return option.second;
        throw Malformed(std::string("unknown value of ") + name);
    }

    arm_compute::DataLayout layout() const;
    arm_compute::ConvertPolicy overflow() const;
    arm_compute::ActivationLayerInfo activation(const char *name = "activation") const;
    arm_compute::PadStrideInfo pad_stride() const;
    arm_compute::Size2D size(const char *name) const;
    // The attribute `axis`, among the axes of `src`.
    int axis();
};

int reversed(int axis, int rank);
// For what ACL's function has no parameter.
arm_compute::Status lacks(const char *what);
arm_compute::Status absent(Call &);

using Table = std::map<std::string, arm_compute::Status (*)(Call &)>;
extern const Table operators, functions, kernels;
// Readies the back end.
void start();

#define ASK(name, ...) {name, [](Call &c) -> Status { return __VA_ARGS__; }}
#ifdef OPENCL
#define ACL(name) CL##name
#define EITHER(neon, opencl) opencl
#define FUNCTIONS "arm_compute/runtime/CL/CLFunctions.h"
#else
#define ACL(name) NE##name
#define EITHER(neon, opencl) neon
#define FUNCTIONS "arm_compute/runtime/NEON/NEFunctions.h"
#endif
