// An adapter for `opmatrix probe`: reads one config a line, and answers what ACL's validate() says of it.
#include <iostream>
#include <nlohmann/json.hpp>

#include "call.h"

using namespace arm_compute;
using nlohmann::json;

namespace {
#define TYPE(name) {#name, DataType::name}
const std::map<std::string, DataType> data_types = {
    TYPE(U8), TYPE(S8), TYPE(U16), TYPE(S16), TYPE(U32), TYPE(S32), TYPE(U64), TYPE(S64), TYPE(F16), TYPE(F32),
    TYPE(BFLOAT16), TYPE(QASYMM8), TYPE(QASYMM8_SIGNED), TYPE(QSYMM8), TYPE(QSYMM8_PER_CHANNEL), TYPE(QSYMM16),
    TYPE(QASYMM16),
};

void flatten(const json &value, std::vector<double> &numbers) {
    if (value.is_array())
        for (const json &item : value) flatten(item, numbers);
    else
        numbers.push_back(value.is_boolean() ? value.get<bool>() : value.get<double>());
}

Call::Tensor read_tensor(const json &tensor, DataLayout layout) {
    const auto type = data_types.find(tensor.at("dtype"));
    if (type == data_types.end()) throw Malformed("unknown dtype");
    const std::vector<size_t> sizes = tensor.at("shape");
    if (sizes.size() > MAX_DIMS) throw std::length_error("a TensorShape has at most 6 axes");
    // Outer axes of size 1 are kept up to the fourth, so that an attribute can name them. Further ones would only be refused.
    TensorShape shape(1);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
        const size_t size = sizes[sizes.size() - 1 - axis];
        if (axis < 4 || size != 1) shape.set(axis, size, false);
    }
    TensorInfo info(shape, 1, type->second, layout);
    if (tensor.contains("scale")) {
        std::vector<double> scales;
        flatten(tensor["scale"], scales);
        info.set_quantization_info(
            tensor["scale"].is_array() ? QuantizationInfo(std::vector<float>(scales.begin(), scales.end()))
                                       : QuantizationInfo(scales[0], tensor.value("zero_point", 0)));
    }
    return {info, static_cast<int>(sizes.size())};
}

Call read_call(const json &config) {
    Call call;
    const json attrs = config.value("attrs", json::object());
    for (const auto &attr : attrs.items()) {
        if (attr.value().is_string())
            call.choices[attr.key()] = attr.value();
        else
            flatten(attr.value(), call.numbers[attr.key()]);
    }
    for (const char *side : {"inputs", "outputs"})
        for (const auto &operand : config.at(side).items()) {
            auto &tensors = call.tensors[operand.key()];
            if (operand.value().is_array())
                for (const json &tensor : operand.value()) tensors.push_back(read_tensor(tensor, call.layout()));
            else
                tensors.push_back(read_tensor(operand.value(), call.layout()));
        }
    return call;
}

Status validate(const json &config) {
    const std::string op = config.at("op");
    for (const Table *table : {&operators, &functions, &kernels})
        if (table->count(op)) {
            Call call = read_call(config);
            return table->at(op)(call);
        }
    throw Malformed("the adapter does not know this operator");
}

json answer(const std::string &line) {
    try {
        const Status status = validate(json::parse(line));
        return {{"supported", bool(status)}, {"reason", status.error_description()}};
    } catch (const json::exception &error) {
        return {{"supported", nullptr}, {"reason", error.what()}};
    } catch (const Malformed &error) {
        return {{"supported", nullptr}, {"reason", error.what()}};
    } catch (const std::exception &error) {
        // Some of ACL's refusals are thrown.
        return {{"supported", false}, {"reason", error.what()}};
    }
}
}  // namespace

int main() {
    std::ios::sync_with_stdio(false);
    start();
    for (std::string line; std::getline(std::cin, line);)
        std::cout << answer(line).dump(-1, ' ', false, json::error_handler_t::replace) << std::endl;
}
