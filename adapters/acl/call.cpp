#include "call.h"

using namespace arm_compute;

namespace {
template <typename Map>
auto &named(Map &map, const char *name) {
    const auto found = map.find(name);
    if (found == map.end()) throw Malformed(std::string("the config has no ") + name);
    return found->second;
}

template <typename List>
auto &item(List &list, size_t index, const char *name) {
    if (index >= list.size()) throw Malformed(std::string(name) + " has too few items");
    return list[index];
}
}  // namespace

ITensorInfo *Call::operator[](const char *name) { return &item(named(tensors, name), 0, name).info; }

ITensorInfo *Call::optional(const char *name) { return tensors.count(name) ? (*this)[name] : nullptr; }

std::vector<ITensorInfo *> Call::list(const char *name) {
    std::vector<ITensorInfo *> infos;
    for (auto &tensor : named(tensors, name)) infos.push_back(&tensor.info);
    return infos;
}

ITensorInfo *Call::complex(const char *name) {
    ITensorInfo *info = (*this)[name];
    TensorShape shape = info->tensor_shape();
    if (rank(name) < 2 || shape[0] != 2) throw Malformed(std::string(name) + " needs a last axis of 2");
    shape.remove_dimension(0);
    return &info->set_num_channels(2).set_tensor_shape(shape);
}

int Call::rank(const char *name) { return item(named(tensors, name), 0, name).rank; }

float Call::number(const char *name, size_t index) const { return item(named(numbers, name), index, name); }

int Call::integer(const char *name, size_t index) const { return item(named(numbers, name), index, name); }

std::vector<int> Call::integers(const char *name) const {
    const auto &values = named(numbers, name);
    return {values.begin(), values.end()};
}

bool Call::is(const char *name, const char *choice) const { return named(choices, name) == choice; }

DataLayout Call::layout() const {
    return choices.count("layout") && is("layout", "NHWC") ? DataLayout::NHWC : DataLayout::NCHW;
}

ConvertPolicy Call::overflow() const { return is("overflow", "wrap") ? ConvertPolicy::WRAP : ConvertPolicy::SATURATE; }

ActivationLayerInfo Call::activation(const char *name) const {
    using F = ActivationFunction;
    const float alpha = numbers.count("alpha") ? number("alpha") : 0;
    return choice<ActivationLayerInfo>(name, {
        {"none", {}}, {"relu", {F::RELU}}, {"relu6", {F::BOUNDED_RELU, 6}}, {"relu1", {F::LU_BOUNDED_RELU, 1, -1}},
        {"tanh", {F::TANH, 1, 1}}, {"logistic", {F::LOGISTIC}}, {"leaky_relu", {F::LEAKY_RELU, alpha}},
        {"elu", {F::ELU, alpha}}, {"hard_swish", {F::HARD_SWISH}}, {"gelu", {F::GELU}},
        {"soft_relu", {F::SOFT_RELU}}, {"sqrt", {F::SQRT}}, {"square", {F::SQUARE}},
    });
}

PadStrideInfo Call::pad_stride() const {
    const auto pad = [this](size_t side) { return integer("padding", side); };
    const Size2D stride = size("stride");
    return PadStrideInfo(stride.x(), stride.y(), pad(2), pad(3), pad(0), pad(1), DimensionRoundingType::FLOOR);
}

Size2D Call::size(const char *name) const { return Size2D(integer(name, 1), integer(name, 0)); }

int Call::axis() { return reversed(integer("axis"), rank("src")); }

int reversed(int axis, int rank) {
    if (axis < -rank || axis >= rank) throw Malformed("an axis is out of range");
    return axis < 0 ? -1 - axis : rank - 1 - axis;
}

Status lacks(const char *what) { return Status(ErrorCode::RUNTIME_ERROR, std::string("ACL has no ") + what); }

Status absent(Call &) { return lacks("such function in this back end"); }
