// The functions of the rule language that are defined for all arguments. Checker has the others.

inline bool present(const Tensor& tensor) { return tensor.dtype != DataType::kNone; }
inline bool present(const Output& output) { return output.dtype != DataType::kNone || output.shape || output.wanted; }
template <typename T>
bool present(const std::optional<T>& attribute) { return attribute.has_value(); }

inline Int magnitude(Int value) { return value < 0 ? -value : value; }
inline Int lesser(Int left, Int right) { return left < right ? left : right; }
inline Int greater(Int left, Int right) { return left < right ? right : left; }
// These pick as Python's do where a value is NaN or a zero of either sign.
inline double real_magnitude(double value) { return value < 0 ? -value : value + 0.0; }
inline double real_lesser(double left, double right) { return right < left ? right : left; }
inline double real_greater(double left, double right) { return left < right ? right : left; }

template <typename T, typename... Options>
bool is_one_of([[maybe_unused]] T value, Options... options) { return ((value == options) || ...); }

template <typename T>
Int occurrences(const List<T>& items, const typename std::common_type<T>::type& value) {
    Int found = 0;
    for (const T& item : items) found += item == value;
    return found;
}

inline bool distinct(const Ints& items) {
    for (Int item : items) {
        if (occurrences(items, item) > 1) return false;
    }
    return true;
}

inline Int sum(const Ints& items) {
    Int total = 0;
    for (Int item : items) total += item;
    return total;
}

template <typename T, typename Term>
Int sum(const List<T>& items, Term term) {
    Int total = 0;
    for (const T& item : items) total += term(item);
    return total;
}

template <typename Items, typename Test>
bool any_of(const Items& items, Test test) {
    for (Int at = 0; at < items.size(); ++at) {
        if (test(items[at])) return true;
    }
    return false;
}

template <typename Items, typename Test>
bool all_of(const Items& items, Test test) {
    return !any_of(items, [&](const auto& item) { return !test(item); });
}

template <typename T, typename Make, typename Keep>
auto collect(const List<T>& items, Make make, Keep keep) {
    List<decltype(make(items[0]))> made;
    for (const T& item : items) {
        if (keep(item)) made.push_back(make(item));
    }
    return made;
}

template <typename T, typename Make>
auto collect(const List<T>& items, Make make) { return collect(items, make, [](const T&) { return true; }); }

inline Ints joined(Ints left, const Ints& right) {
    left.append(right.begin(), right.end());
    return left;
}

/** A bound of a Python slice, brought to between `least` and `size + least`. */
inline Int clamped(Int bound, Int size, Int least = 0) {
    return bound < 0 ? greater(bound + size, least) : lesser(bound, size + least);
}

template <typename T>
List<T> slice(const List<T>& items, Int start, Int stop = kMaxInteger) {
    const Int first = clamped(start, items.size());
    return List<T>(items.begin() + first, items.begin() + greater(first, clamped(stop, items.size())));
}

/** The size that lies `back` axes from the end, and 1 beyond the rank. */
inline Int size_from_end(const Shape& shape, Int back) { return back <= shape.size() ? shape[shape.size() - back] : 1; }

inline bool broadcastable(const Shape& left, const Shape& right) {
    for (Int back = lesser(left.size(), right.size()); back > 0; --back) {
        const Int a = size_from_end(left, back), b = size_from_end(right, back);
        if (a != b && a != 1 && b != 1) return false;
    }
    return true;
}

inline Shape broadcast(const Shape& left, const Shape& right) {
    Shape shape = left.size() < right.size() ? right : left;
    for (Int back = lesser(left.size(), right.size()); back > 0; --back) {
        shape[shape.size() - back] = greater(size_from_end(left, back), size_from_end(right, back));
    }
    return shape;
}

/** For sizes that may be 0, to which a 1 is stretched as to any other. */
inline Shape broadcast_sizes(const Shape& left, const Shape& right) {
    Shape shape = broadcast(left, right);
    for (Int back = shape.size(); back > 0; --back) {
        const Int a = size_from_end(left, back), b = size_from_end(right, back);
        if (a == 1 || b == 1) shape[shape.size() - back] = a == 1 ? b : a;
    }
    return shape;
}

inline Int element_count(const Tensor& input) {
    Int count = 1;
    for (Int size : input.shape) count *= size;
    return count;
}

inline Int trimmed_rank(const Tensor& tensor) {
    Int ones = 0;
    while (ones < tensor.shape.size() && tensor.shape[ones] == 1) ++ones;
    return greater(tensor.shape.size() - ones, 1);
}

inline double first_scale(const Tensor& tensor) { return tensor.scale.size() > 0 ? tensor.scale[0] : 0.0; }
inline Int channel_axis(const Tensor& tensor) { return tensor.axis + (tensor.axis < 0 ? tensor.shape.size() : 0); }
inline Int lowest(const Tensor& tensor) { return kDataTypes[static_cast<int>(tensor.dtype)].lowest; }
inline Int highest(const Tensor& tensor) { return kDataTypes[static_cast<int>(tensor.dtype)].highest; }
inline Int bits_of(const Tensor& tensor) { return kDataTypes[static_cast<int>(tensor.dtype)].bits; }
inline bool holds_values(const Tensor& tensor) {
    return !tensor.values.empty() || (tensor.has_shape && occurrences(tensor.shape, 0) > 0);
}

inline List<double> scales_of(const Tensor& tensor) {
    List<double> scales;
    for (Int at = 0; at < tensor.scale.size(); ++at) scales.push_back(tensor.scale[at]);
    return scales;
}

inline Int first_zero_point(const Tensor& tensor) {
    return tensor.zero_points.empty() ? tensor.zero_point : tensor.zero_points[0];
}

/** One, if all are the same. */
inline Ints zero_points_of(const Tensor& tensor) {
    const Int first = first_zero_point(tensor);
    return occurrences(tensor.zero_points, first) == tensor.zero_points.size() ? Ints{first} : tensor.zero_points;
}

inline bool same_quantization(const Tensor& left, const Tensor& right) {
    bool same = left.scale.size() == right.scale.size() && zero_points_of(left) == zero_points_of(right);
    for (Int at = 0; same && at < left.scale.size(); ++at) same = left.scale[at] == right.scale[at];
    return same;
}

/** The functions that can be undefined. Such a one sets `undefined` and gives a harmless value, so no rule throws. */
class Evaluator {
public:
    bool undefined = false;

    /** Ends an evaluation whose failure is no broken rule. */
    template <typename T>
    T or_else(T value, T otherwise) { return std::exchange(undefined, false) ? otherwise : value; }

    /** Unless it is surely reached, a condition that is undefined counts as `otherwise`. */
    template <typename Condition>
    bool lenient(Condition condition, bool otherwise, bool is_reached) {
        return is_reached || undefined ? condition() : or_else(condition(), otherwise);
    }

    const Tensor& given(const Tensor& tensor) { return given(tensor, present(tensor)); }
    const Tensor& shaped(const Tensor& tensor) { return given(tensor, tensor.has_shape); }
    const Tensor& valued(const Tensor& tensor) { return given(tensor, holds_values(tensor)); }

    const Tensor& given(const Tensor& tensor, bool is_given) {
        undefined |= !is_given;
        return tensor;
    }

    template <typename T>
    const T& given(const std::optional<T>& attribute) { return attribute ? *attribute : nothing<T>(); }

    template <typename T>
    const T& at(const List<T>& items, Int index) { return locate(items, index) ? items[index] : nothing<T>(); }

    Int add(Int left, Int right) {
        const bool fits = right < 0 ? left >= -kMaxInteger - right : left <= kMaxInteger - right;
        return fits ? left + right : nothing<Int>();
    }

    Int subtract(Int left, Int right) { return add(left, -right); }

    Int multiply(Int left, Int right) {
        const Int a = magnitude(left), b = magnitude(right);
        return (a | b) <= kMaxDimension || a == 0 || b <= kMaxInteger / a ? left * right : nothing<Int>();
    }

    Int power(Int base, Int exponent) {
        if (exponent < 0 || (exponent > 63 && magnitude(base) > 1)) return nothing<Int>();
        Int total = 1;
        for (Int left = exponent > 63 ? 2 + exponent % 2 : exponent; left > 0; --left) total = multiply(total, base);
        return total;
    }

    Int shift(Int value, Int count) { return value == 0 && count >= 0 ? 0 : multiply(value, power(2, count)); }
    Int common_bits(Int left, Int right) { return (left & right) < -kMaxInteger ? nothing<Int>() : left & right; }

    double real_power(double base, Int exponent) {
        double total = 1;
        for (Int rest = magnitude(exponent); rest > 0; rest /= 2, base *= base) total = rest % 2 ? total * base : total;
        return exponent < 0 ? divide(1, total) : total;
    }

    template <typename Items>
    auto extreme(const Items& items, bool is_greatest) -> std::decay_t<decltype(items[0])> {
        auto found = items.size() > 0 ? items[0] : nothing<std::decay_t<decltype(items[0])>>();
        for (Int at = 1; at < items.size(); ++at) {
            if (is_greatest ? found < items[at] : items[at] < found) found = items[at];
        }
        return found;
    }

    double divide(double left, double right) { return right != 0 ? left / right : nothing<double>(); }

    Int floor_divide(Int left, Int right) {
        if (right == 0) return nothing<Int>();
        return left / right - (left % right != 0 && (left < 0) != (right < 0));
    }

    Int modulo(Int left, Int right) {
        if (right == 0) return nothing<Int>();
        const Int rest = left % right;
        return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
    }

    Int checked_sum(const Ints& items) {
        Int total = 0;
        for (Int item : items) total = add(total, item);
        return total;
    }

    Int product(const Ints& items) {
        if (occurrences(items, 0) > 0) return 0;
        Int total = 1;
        for (Int item : items) total = multiply(total, item);
        return total;
    }

    Int index(const Ints& items, Int value) {
        for (Int position = 0; position < items.size(); ++position) {
            if (items[position] == value) return position;
        }
        return nothing<Int>();
    }

    Ints range(Int limit) {
        Ints numbers;
        undefined |= limit > kMaxListLength;
        for (Int number = 0; number < limit && !undefined; ++number) numbers.push_back(number);
        return numbers;
    }

    Ints replace(Ints items, Int position, Int value) {
        if (locate(items, position)) items[position] = value;
        return items;
    }

    Ints remove(const Ints& items, Int position) {
        return locate(items, position) ? joined(slice(items, 0, position), slice(items, position + 1)) : items;
    }

    Ints insert(const Ints& items, Int position, Int value) {
        undefined |= position < 0 || position > items.size();
        return joined(joined(slice(items, 0, position), {value}), slice(items, position));
    }

    Int slice_length(Int size, Int start, Int stop, Int step) {
        if (size < 0 || step == 0) return nothing<Int>();
        const Int least = step < 0 ? -1 : 0, span = clamped(stop, size, least) - clamped(start, size, least);
        return span != 0 && (span < 0) == (step < 0) ? (magnitude(span) - 1) / magnitude(step) + 1 : 0;
    }

private:
    template <typename T>
    const T& nothing() {
        static const T value{};
        undefined = true;
        return value;
    }

    /** Counts a negative index from the end, and says whether it is in range. */
    template <typename T>
    bool locate(const List<T>& items, Int& index) {
        index += index < 0 ? items.size() : 0;
        const bool inside = 0 <= index && index < items.size();
        undefined |= !inside;
        return inside;
    }
};
