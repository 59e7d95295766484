inline std::string shown(const char* label) { return label; }
inline std::string shown(std::string_view text) { return std::string(text); }
inline std::string shown(Int value) { return std::to_string(value); }
inline std::string shown(bool value) { return value ? "true" : "false"; }
inline std::string shown(DataType value) { return name_of(value); }
inline std::string shown(Choice value) { return name_of(value); }

inline std::string shown(double value) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.9g", value);
    // The locale may have a decimal comma, and NaN a sign.
    for (char* at = digits; *at; ++at) *at = *at == ',' ? '.' : *at;
    return value == value ? digits : "nan";
}

template <typename T>
std::string shown(const List<T>& items) {
    std::string text;
    for (Int at = 0; at < lesser(items.size(), 32); ++at) text += (at ? ", " : "") + shown(items[at]);
    return "[" + text + (items.size() > 32 ? ", ...]" : "]");
}

inline constexpr DataType kMixed = kUnlistedType;

/** The type that an operand states: kNone if it states none, and kMixed for a list of differing ones. */
template <typename T>
DataType stated_type(const T& tensor) { return tensor.dtype; }

template <typename T>
DataType stated_type(const List<T>& tensors) {
    DataType common = DataType::kNone;
    for (const T& tensor : tensors) {
        if (tensor.dtype == DataType::kNone || tensor.dtype == common) continue;
        common = common == DataType::kNone ? tensor.dtype : kMixed;
    }
    return common;
}

template <typename T>
std::string spelled_type(const T& tensor) { return name_of(tensor.dtype); }

template <typename T>
std::string spelled_type(const List<T>& tensors) {
    std::string text;
    List<DataType> met{DataType::kNone};
    for (const T& tensor : tensors) {
        if (occurrences(met, tensor.dtype) > 0) continue;
        met.push_back(tensor.dtype);
        text += (text.empty() ? "" : "/") + shown(tensor.dtype);
    }
    return text;
}

template <typename T>
bool states_one_type(const T& output) { return !is_one_of(stated_type(output), DataType::kNone, kMixed); }

template <typename T>
bool is_wanted(const T&) { return false; }
inline bool is_wanted(const Output& output) { return present(output); }

/** A type per operand. `note` holds the capabilities that the row needs, or says which other target has it. */
struct Row {
    DataType types[kMostOperands];
    const char* note;
};

struct Rows {
    template <std::size_t Count>
    constexpr Rows(const std::array<Row, Count>& rows) : first(rows.data()), count(Count) {}

    const Row* begin() const { return first; }
    const Row* end() const { return first + count; }

    const Row* first;
    std::size_t count;
};

/** An operator's type rows on this target, and those that only other targets have. */
struct Table {
    const char* op;
    const char* columns[kMostOperands];
    Rows rows;
    Rows elsewhere;
    bool takes_empty;
    bool takes_symbolic;
    bool takes_zero_points;
};

inline bool lacks_axes(const Tensor& tensor, Int rank) { return tensor.drops_outer_ones && tensor.shape.size() < rank; }

inline Tensor restored(const Tensor& tensor, Int rank) {
    return lacks_axes(tensor, rank) ? with_rank(tensor, rank) : tensor;
}

inline Int greatest_rank(const List<Tensor>& tensors) {
    Int rank = 0;
    for (const Tensor& tensor : tensors) rank = greater(rank, tensor.shape.size());
    return rank;
}

inline bool lacks_axes(const List<Tensor>& tensors, Int rank) {
    return any_of(tensors, [&](const Tensor& tensor) { return lacks_axes(tensor, rank); });
}

inline List<Tensor> restored(const List<Tensor>& tensors, Int rank) {
    return collect(tensors, [&](const Tensor& tensor) { return restored(tensor, rank); });
}

/** The stated shapes, with the inferred one wherever none is stated. */
inline const Shape& stated_shape(const Output& output, const Shape& inferred) {
    if (!output.shape) return inferred;
    bool alike = output.drops_outer_ones;
    for (Int back = greater(output.shape->size(), inferred.size()); alike && back > 0; --back) {
        alike = size_from_end(*output.shape, back) == size_from_end(inferred, back);
    }
    return alike ? inferred : *output.shape;
}

inline List<Shape> stated_shape(const List<Output>& outputs, const List<Shape>& inferred) {
    List<Shape> shapes;
    for (const Output& output : outputs) {
        shapes.push_back(stated_shape(output, shapes.size() < inferred.size() ? inferred[shapes.size()] : Shape()));
    }
    return outputs.empty() ? inferred : shapes;
}

/** Fills in an output, which takes the quantization of `source` if it states none. A list of scales needs `axis`. */
inline void complete(Tensor& tensor, const Output& stated, DataType dtype, const Tensor* source = nullptr,
                     Int axis = -1) {
    tensor.dtype = dtype == kMixed ? DataType::kNone : dtype;
    tensor.scale = stated.scale;
    tensor.zero_point = stated.zero_point.value_or(0);
    tensor.zero_points = stated.zero_points;
    tensor.axis = stated.axis.value_or(0);
    if (stated.scale.size() > 0 || !source || source->dtype != dtype) return;
    const bool is_placed = axis >= 0 && is_one_of(stated.axis.value_or(axis), axis, axis - tensor.shape.size());
    if (source->scale.is_list() && !is_placed) return;
    tensor.scale = source->scale;
    tensor.axis = source->scale.is_list() ? axis : 0;
    if (stated.zero_point || !stated.zero_points.empty()) return;
    tensor.zero_point = source->zero_point;
    tensor.zero_points = source->zero_points;
}

inline void complete(List<Tensor>& tensors, const List<Shape>& shapes, const List<Output>& stated, DataType dtype,
                     const Tensor* source = nullptr, Int axis = -1) {
    for (Int at = 0; at < shapes.size() && (stated.empty() || at < stated.size()); ++at) {
        tensors.push_back(Tensor(dtype, shapes[at]));
        complete(tensors[at], stated.empty() ? Output() : stated[at], dtype, source, axis);
    }
}

/** For an output whose shape cannot be inferred. It has none, unless it states one. */
inline void complete_as_stated(Tensor& tensor, const Output& stated, DataType dtype, const Tensor* source = nullptr,
                               Int axis = -1) {
    tensor.has_shape = stated.shape.has_value();
    tensor.shape = stated.shape.value_or(Shape());
    complete(tensor, stated, dtype, source, axis);
}

inline void complete_as_stated(List<Tensor>& tensors, const List<Output>& stated, DataType dtype,
                               const Tensor* source = nullptr, Int axis = -1) {
    for (const Output& output : stated) {
        tensors.push_back(Tensor());
        complete_as_stated(tensors[tensors.size() - 1], output, dtype, source, axis);
    }
}

/** Collects the failures of one call. */
class Checker : public Evaluator {
public:
    Checker(const Table& table, Verdict& verdict) : table_(table), failures_(verdict.failures) {}

    // The arithmetic of the rules relies on these limits, so a call ends if an argument is outside them.

    void expect(bool holds, const char* field, const char* expected) {
        if (!holds) malformed(field, expected);
    }

    void read(const char* field, const Tensor& input) {
        expect(present(input), field, "a tensor with a data type");
        expect(input.has_shape || table_.takes_symbolic, field, "a shape");
        read_shape(field, input.shape);
        read_quantization(field, input.dtype, input.scale, input.zero_point, input.axis);
        read_zero_points(field, input.scale, input.zero_points);
    }

    void read_values(const char* field, const Tensor& input) {
        if (input.values.empty()) return;
        table_.takes_symbolic ? read_wide(field, input.values) : read(field, input.values);
        if (!input.has_shape) return;
        expect(!failures_.empty() || input.values.size() == element_count(input), field, "one value per element");
    }

    void read(const char* field, const Output& output) {
        if (output.shape) read_shape(field, *output.shape);
        read_quantization(field, output.dtype, output.scale, output.zero_point.value_or(0), output.axis.value_or(0));
        read_zero_points(field, output.scale, output.zero_points);
    }

    void read(const char* field, DataType dtype) {
        expect(DataType::kNone < dtype && dtype < kUnlistedType, field, "a data type that the matrix lists");
    }

    void read(const char*, std::string_view) {}
    void read_wide(const char*, double) {}
    void read_wide(const char* field, Int value) { expect(value >= -kMaxInteger, field, "integers above -2^63"); }

    template <typename T>
    void read_wide(const char* field, const List<T>& items) {
        expect(items.size() <= kMaxListLength, field, "at most 4096 items");
        for (const T& item : items) read_wide(field, item);
    }

    void read(const char* field, Int value) { expect(is_int32(value), field, "32-bit integers"); }
    void read(const char* field, double value) {
        expect(-kMaxFloat <= value && value <= kMaxFloat, field, "a finite number");
    }

    template <typename T>
    void read(const char* field, const List<T>& items) {
        expect(items.size() <= kMaxListLength, field, "at most 4096 items");
        for (const T& item : items) read(field, item);
    }

    /** The row of the operands' types, or null after a failure. The bits of `omittable` mark those that may state
     * none. Where several rows match, an output takes its first input's type if it can. */
    template <typename... Operands>
    const Row* find_row(std::uint32_t omittable, const Capabilities& capabilities, const Operands&... operands) {
        constexpr std::size_t count = sizeof...(Operands);
        const DataType types[] = {stated_type(operands)...};
        const bool wanted[] = {is_wanted(operands)...};
        const auto fits = [&](DataType dtype, std::size_t at) {
            if (types[at] != DataType::kNone) return dtype == types[at];
            return dtype == DataType::kNone ? !wanted[at] : (omittable >> at & 1) != 0;
        };
        const Row* found = nullptr;
        for (const Row& row : table_.rows) {
            std::size_t at = 0;
            while (at < count && fits(row.types[at], at)) ++at;
            if (at < count) continue;
            if (!found || row.types[0] == row.types[count - 1]) found = &row;
            if (row.types[0] == row.types[count - 1]) break;
        }
        if (!found) refuse_types(types, {spelled_type(operands)...});
        if (found && *found->note) require_capabilities(*found, capabilities);
        return found;
    }

    /** Records a broken rule. `seen` alternates labels and values, which are left out if anything was undefined. */
    template <typename... Seen>
    OPMATRIX_COLD void fail(const char* rule, const char* field, const char* sentence, Seen... seen) {
        failures_.push_back({rule, sentence, field});
        if (!std::exchange(undefined, false)) explain({shown(seen)...});
        failures_.back().message += '.';
    }

    /** Completes the latest failure. */
    OPMATRIX_COLD void advise(const char* outcome, const char* advice) {
        failures_.back().outcome = outcome;
        failures_.back().message += advice;
    }

private:
    static bool is_int32(Int value) { return -kMaxDimension - 1 <= value && value <= kMaxDimension; }

    void explain(std::initializer_list<std::string> seen) {
        for (auto label = seen.begin(); label != seen.end(); label += 2) {
            failures_.back().message += (label == seen.begin() ? "; " : ", ") + label[0] + " is " + label[1];
        }
    }

    void read_shape(const char* field, const Shape& shape) {
        bool fits = shape.size() <= kMaxRank;
        double elements = 1;
        for (Int size : shape) {
            fits &= (table_.takes_empty ? 0 : 1) <= size && size <= kMaxDimension;
            elements *= static_cast<double>(greater(size, 1));
        }
        expect(fits && elements <= kMaxElements, field,
               table_.takes_empty ? "at most 32 sizes from 0 to 2^31 - 1, and 2^48 elements"
                                  : "at most 32 sizes from 1 to 2^31 - 1, and 2^48 elements");
    }

    void read_zero_points(const char* field, const Scales& scales, const Ints& zero_points) {
        if (zero_points.empty()) return;
        expect(table_.takes_zero_points, field, "one zero point, since no rule reads more");
        expect(zero_points.size() == greater(scales.size(), 1), field, "one zero point for each scale");
        expect(all_of(zero_points, is_int32), field, "zero points of 32 bits");
    }

    void read_quantization(const char* field, DataType dtype, const Scales& scales, Int zero_point, Int axis) {
        bool positive = true;
        for (Int at = 0; at < scales.size(); ++at) {
            positive &= (0 < scales[at] || (table_.takes_symbolic && scales[at] == 0)) && scales[at] <= kMaxFloat;
        }
        expect(positive, field, "scales that are finite and above zero");
        expect(dtype < kUnlistedType, field, "a data type that the matrix lists");
        expect(is_int32(zero_point) && is_int32(axis), field, "a zero point and an axis of 32 bits");
    }

    OPMATRIX_COLD void malformed(const char* field, const char* expected) {
        if (failures_.empty()) failures_.push_back({"config", std::string(field) + ": expected " + expected, field});
    }

    std::string spelled(const std::vector<std::string>& types) const {
        std::string text;
        for (std::size_t at = 0; at < types.size(); ++at) {
            if (!types[at].empty()) text.append(text.empty() ? "" : ", ").append(table_.columns[at]) += "=" + types[at];
        }
        return text;
    }

    std::string spelled(const Row& row) const {
        std::vector<std::string> types;
        for (DataType dtype : row.types) types.push_back(name_of(dtype));
        return spelled(types);
    }

    OPMATRIX_COLD void refuse_types(const DataType* types, const std::vector<std::string>& names) {
        const auto agreement = [&](const DataType* row) {
            int agreeing = 0;
            for (std::size_t at = 0; at < names.size(); ++at) agreeing += !names[at].empty() && row[at] == types[at];
            return agreeing;
        };
        std::string message = std::string(table_.op) + " does not take " + spelled(names) + " in " + kTarget;
        for (const Row& row : table_.elsewhere) {
            if (agreement(row.types) < agreement(types)) continue;
            message.append("; it does ").append(row.note);
            break;
        }
        const Row* nearest = nullptr;
        for (const Row& row : table_.rows) {
            if (agreement(row.types) > (nearest ? agreement(nearest->types) : 0)) nearest = &row;
        }
        if (nearest) message += ". The nearest row is " + spelled(*nearest);
        failures_.push_back({"types", message + ".", ""});
    }

    void require_capabilities(const Row& row, const Capabilities& capabilities) {
        std::string missing;
        for (std::string_view rest = row.note; !rest.empty();) {
            const std::string_view name = rest.substr(0, rest.find(' '));
            if (!capabilities.has(name)) missing.append(missing.empty() ? "" : ", ").append(name);
            rest.remove_prefix(name.size() + (name.size() < rest.size()));
        }
        if (missing.empty()) return;
        const std::string takes = std::string(table_.op) + " takes " + spelled(row) + " in " + kTarget;
        failures_.push_back({"capabilities", takes + " only on a device with " + missing + ".", "capabilities"});
    }

    const Table& table_;
    std::vector<Failure>& failures_;
};
