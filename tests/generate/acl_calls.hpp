// Calls through the adapter of docs/generate.md, as a function of ACL would make them.
#include <cassert>

inline void check_acl_calls() {
    using namespace arm_compute;
    const auto rule = [](const opmatrix::Verdict& verdict) { return std::string(verdict.failures.at(0).rule); };

    // A batch of one has three dimensions here, and so has a single filter.
    const TensorInfo image(TensorShape(2U, 8U, 6U, 1U), 1, DataType::F32), unset;
    const TensorInfo filter(TensorShape(2U, 3U, 3U, 1U), 1, DataType::F32);
    const TensorInfo output(TensorShape(1U, 6U, 4U, 1U), 1, DataType::F32);
    const ITensorInfo* no_bias = nullptr;
    assert(image.num_dimensions() == 3);
    assert(opmatrix::validate_conv2d(&image, &filter, no_bias, &unset).dst.shape == opmatrix::Shape({1, 4, 6, 1}));
    assert(opmatrix::validate_conv2d(image, filter, no_bias, output));
    assert(rule(opmatrix::validate_conv2d(image, filter, no_bias, image)) == "dst-shape");

    const TensorInfo doubles(TensorShape(1U), 1, DataType::F64);
    assert(rule(opmatrix::validate_conv2d(image, filter, doubles)) == "config");

    const TensorInfo bytes(TensorShape(2U, 8U, 6U), 1, DataType::QASYMM8, QuantizationInfo(0.5f, 7));
    const TensorInfo unsized(TensorShape(), 1, DataType::QASYMM8, QuantizationInfo(0.25f, 3));
    for (unsigned filters : {1U, 3U, 5U}) {
        const QuantizationInfo scales(std::vector<float>(filters, 0.125f));
        const TensorInfo weights(TensorShape(2U, 3U, 3U, filters), 1, DataType::QSYMM8_PER_CHANNEL, scales);
        const auto result = opmatrix::validate_conv2d(bytes, weights, nullptr, unsized);
        assert(result && result.dst.shape[3] == filters && result.dst.zero_point == 3);
        // The scales that an output keeps outlive the descriptions that they were read from.
        const auto moved = opmatrix::validate_weights_reshape(weights);
        assert(moved && moved.dst.scale[filters - 1] == 0.125);
    }

    const TensorInfo batch(TensorShape(2U, 8U, 6U, 3U), 1, DataType::F32);
    opmatrix::ConcatenateAttributes along_batch;
    along_batch.axis = -4;
    const std::vector<const ITensorInfo*> parts{&image, &batch};
    assert(opmatrix::validate_concatenate(parts, unset, along_batch).dst.shape == opmatrix::Shape({4, 6, 8, 2}));

    const TensorInfo row(TensorShape(4U, 1U), 1, DataType::F32), square(TensorShape(4U, 4U), 1, DataType::F32);
    assert(opmatrix::validate_matmul(opmatrix::with_rank(row, 2), square, row));
}
