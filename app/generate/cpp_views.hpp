// The checks read views of the arguments, and give views of the outputs.

inline Int view(Int value) { return value; }
inline double view(double value) { return value; }
inline bool view(bool value) { return value; }
inline $dtype view(DataType value) { return value < kUnlistedType ? static_cast<$dtype>(value) : $UNLISTED_TYPE; }
inline $choice view(Choice value) { return value <= kLastChoice ? static_cast<$choice>(value) : $NO_CHOICE; }
inline $string view(StringView text) { return {text.data(), text.size()}; }
inline $ints view(const Ints& items) { return {items.begin(), static_cast<size_t>(items.size())}; }
inline $reals view(const List<double>& items) { return {items.begin(), static_cast<size_t>(items.size())}; }
inline const double* view(const Optional<double>& fact) { return fact ? &*fact : nullptr; }
inline unsigned flag(bool is_set, unsigned bit) { return is_set ? bit : 0; }

inline $tensor view(const Tensor& tensor) {
    const unsigned flags = flag(tensor.scale.is_list(), $PER_CHANNEL) | flag(tensor.constant, $CONSTANT) |
        flag(!tensor.has_shape, $UNKNOWN_SHAPE);
    return {view(tensor.dtype), flags, view(tensor.shape), &tensor.scale, static_cast<size_t>(tensor.scale.size()),
        tensor.zero_point, tensor.axis, view(tensor.zero_points), view(tensor.values), view(tensor.least),
        view(tensor.greatest), view(tensor.channel_sum)};
}

inline $tensor view(const Output& output) {
    const unsigned flags = flag(output.scale.is_list(), $PER_CHANNEL) | flag(output.axis.has_value(), $STATES_AXIS) |
        flag(output.zero_point.has_value(), $STATES_ZERO_POINT) | flag(output.drops_outer_ones, $DROPS_OUTER_ONES);
    return {view(output.dtype), flags, output.shape ? view(*output.shape) : $absent.shape, &output.scale,
        static_cast<size_t>(output.scale.size()), output.zero_point.value_or(0), output.axis.value_or(0),
        view(output.zero_points), $absent.values, nullptr, nullptr, nullptr};
}

template <typename View, typename T>
View view_each($call& call, const List<T>& list) {
    const size_t count = static_cast<size_t>(list.size());
    using Item = decltype(view(list[0]));
    Item* const items = static_cast<Item*>($allocate(&call, count, sizeof(Item)));
    for (Int at = 0; at < list.size(); ++at) new (items + at) Item(view(list[at]));
    return {items, count};
}

inline bool is_wanted(const Output& output) { return output.dtype != DataType::kNone || output.shape || output.wanted; }

inline void store(Tensor& tensor, const $tensor& inferred) {
    tensor.dtype = static_cast<DataType>(inferred.dtype);
    tensor.has_shape = $has_shape(&inferred);
    tensor.shape.append(inferred.shape.items, inferred.shape.items + inferred.shape.count);
    if (inferred.scale_count > 0) tensor.scale = *inferred.scales;
    tensor.zero_point = inferred.zero_point;
    tensor.axis = inferred.axis;
    tensor.zero_points.append(inferred.zero_points.items, inferred.zero_points.items + inferred.zero_points.count);
}

inline void store(List<Tensor>& tensors, const $tensors& inferred) {
    for (size_t at = 0; at < inferred.count; ++at) {
        tensors.push_back(Tensor());
        store(tensors[tensors.size() - 1], inferred.items[at]);
    }
}

// Outer sizes of 1 that a library has dropped are put back first.

inline bool lacks_axes(const Tensor& tensor, Int rank) { return tensor.drops_outer_ones && tensor.shape.size() < rank; }

inline Tensor restored(const Tensor& tensor, Int rank) {
    return lacks_axes(tensor, rank) ? with_rank(tensor, rank) : tensor;
}

inline Int greatest_rank(const List<Tensor>& tensors) {
    Int rank = 0;
    for (const Tensor& tensor : tensors) rank = $int_max(rank, tensor.shape.size());
    return rank;
}

inline bool lacks_axes(const List<Tensor>& tensors, Int rank) {
    bool lacks = false;
    for (const Tensor& tensor : tensors) lacks = lacks || lacks_axes(tensor, rank);
    return lacks;
}

inline List<Tensor> restored(const List<Tensor>& tensors, Int rank) {
    List<Tensor> all;
    for (const Tensor& tensor : tensors) all.push_back(restored(tensor, rank));
    return all;
}
