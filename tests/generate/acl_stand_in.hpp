// A tensor description that behaves as ACL's does: innermost size first, outer sizes of 1 dropped, scales by value.
namespace arm_compute {

enum class DataType {
    UNKNOWN, U8, S8, U16, S16, U32, S32, U64, S64, F16, F32, F64, BFLOAT16,
    QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL, QSYMM16, QASYMM16,
};

struct TensorShape {
    template <typename... Sizes>
    TensorShape(Sizes... given) : sizes{given...} {
        while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
    }
    std::vector<std::size_t> sizes;
};

struct QuantizationInfo {
    QuantizationInfo(const std::vector<float>& scales = {}) : scales_(scales) {}
    QuantizationInfo(float scale, int offset) : scales_{scale}, offsets_{offset} {}
    const std::vector<float>& scale() const { return scales_; }
    const std::vector<std::int32_t>& offset() const { return offsets_; }
    std::vector<float> scales_;
    std::vector<std::int32_t> offsets_;
};

struct ITensorInfo {
    std::size_t num_dimensions() const { return shape_.sizes.size(); }
    std::size_t dimension(std::size_t at) const { return shape_.sizes[at]; }
    DataType data_type() const { return type_; }
    QuantizationInfo quantization_info() const { return quantization_; }
    TensorShape shape_;
    DataType type_ = DataType::UNKNOWN;
    QuantizationInfo quantization_;
};

struct TensorInfo : ITensorInfo {
    TensorInfo() = default;
    TensorInfo(TensorShape shape, int, DataType type, QuantizationInfo scales = {})
        : ITensorInfo{shape, type, scales} {}
};

}  // namespace arm_compute
