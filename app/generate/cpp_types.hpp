/** Every integer of a rule. A value outside +-(2^63 - 1) is undefined, which breaks the rule that reads it. */
using Int = std::int64_t;

/** A vector that allocates only when it holds more than 32 items. */
template <typename T>
class List {
public:
    List() noexcept {}
    List(std::initializer_list<T> items) { append(items.begin(), items.end()); }
    List(const List& other) { append(other.begin(), other.end()); }
    template <typename Iterator, typename = decltype(*std::declval<Iterator>())>
    List(Iterator first, Iterator last) { append(first, last); }
    template <typename Item>
    List(const std::vector<Item>& items) { append(items.begin(), items.end()); }
    ~List() { release(); }

    List& operator=(const List& other) {
        if (this != &other) {
            clear();
            append(other.begin(), other.end());
        }
        return *this;
    }

    Int size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }
    const T& operator[](Int index) const { return items_[index]; }
    T& operator[](Int index) { return items_[index]; }

    template <typename Item = T>
    void push_back(const Item& item) { append(&item, &item + 1); }

    template <typename Iterator>
    void append(Iterator first, Iterator last) {
        for (; first != last; ++first, ++size_) {
            if (size_ == capacity_) {
                grow(T(*first));
            } else {
                new (items_ + size_) T(*first);
            }
        }
    }

    void clear() {
        for (; size_ > 0; --size_) items_[size_ - 1].~T();
    }

    friend bool operator==(const List& left, const List& right) {
        bool equal = left.size_ == right.size_;
        for (Int at = 0; equal && at < left.size_; ++at) equal = left[at] == right[at];
        return equal;
    }
    friend bool operator!=(const List& left, const List& right) { return !(left == right); }

private:
    static constexpr int kInPlace = 32;

    $COLD void grow(const T& next) {
        T* larger = std::allocator<T>().allocate(static_cast<std::size_t>(2 * capacity_));
        new (std::uninitialized_copy(begin(), end(), larger)) T(next);
        release();
        items_ = larger;
        capacity_ *= 2;
    }

    void release() {
        for (Int at = 0; at < size_; ++at) items_[at].~T();
        if (capacity_ > kInPlace) std::allocator<T>().deallocate(items_, static_cast<std::size_t>(capacity_));
    }

    alignas(T) unsigned char place_[kInPlace * sizeof(T)];
    T* items_ = reinterpret_cast<T*>(place_);
    Int size_ = 0;
    Int capacity_ = kInPlace;
};

using Ints = List<Int>;
/** Outermost axis first. */
using Shape = Ints;

/** No scale, one scale, or a view of one scale per channel. */
class Scales {
public:
    Scales() noexcept {}
    Scales(double scale) noexcept : size_(1), single_(scale) {}
    /** The list is not copied. It must outlive the call and its result, unless `owner` keeps it alive. */
    Scales(const float* scales, std::size_t count, std::shared_ptr<const void> owner = nullptr) noexcept
        : size_(static_cast<Int>(count)), floats_(scales), owner_(std::move(owner)) {}
    Scales(const double* scales, std::size_t count, std::shared_ptr<const void> owner = nullptr) noexcept
        : size_(static_cast<Int>(count)), doubles_(scales), owner_(std::move(owner)) {}
    Scales(const Scales&) = default;
    Scales(Scales&&) = default;
    Scales& operator=(const Scales&) = default;
    Scales& operator=(Scales&&) = default;

    Int size() const { return size_; }
    bool is_list() const { return size_ > 0 && (floats_ || doubles_); }
    double operator[](Int at) const { return floats_ ? double{floats_[at]} : doubles_ ? doubles_[at] : single_; }

private:
    Int size_ = 0;
    double single_ = 0;
    const float* floats_ = nullptr;
    const double* doubles_ = nullptr;
    std::shared_ptr<const void> owner_{};
};

/** A tensor's description. A default-constructed one, like a null pointer, stands for an absent tensor.
 *
 * The adapter point: declare `void describe_tensor(const YourInfo&, opmatrix::Tensor&)` in the namespace of either
 * type. Then a YourInfo, or a pointer to one, can be passed for any tensor, and a std::vector of them for any list.
 */
struct Tensor {
    DataType dtype = DataType::kNone;
    Shape shape{};
    Scales scale{};
    Int zero_point = 0;
    /** The axis that a list of scales lies along. */
    Int axis = 0;
    /** One for each scale, in place of `zero_point`, for operators whose rules read them all. */
    Ints zero_points{};
    /** The tensor's values, only where rules read them. */
    Ints values{};
    bool constant = false;
    /** Facts about a constant's values. A rule that needs one that is not set is undecided, and gives a warning. */
    Optional<double> least{}, greatest{}, channel_sum{};
    /** False for a shape that is not known, where the matrix allows symbolic sizes. */
    bool has_shape = true;
    /** For a library that leaves out outermost sizes of 1. They are put back for an input with named axes, among the
     * tensors of a list, and in the stated shape of an output. */
    bool drops_outer_ones = false;

    Tensor() noexcept {}
    Tensor(std::nullptr_t) noexcept {}
    Tensor(DataType type, const Shape& sizes, Scales scales = {}, Int zero = 0, Int channel_axis = 0)
        : dtype(type), shape(sizes), scale(std::move(scales)), zero_point(zero), axis(channel_axis) {}

    template <typename Info, typename = decltype(describe_tensor(std::declval<const Info&>(), std::declval<Tensor&>()))>
    Tensor(const Info& info) { describe_tensor(info, *this); }
    template <typename Info, typename = decltype(describe_tensor(std::declval<const Info&>(), std::declval<Tensor&>()))>
    Tensor(const Info* info) {
        if (info) describe_tensor(*info, *this);
    }
};

/** The tensor with sizes of 1 put in front of its shape, up to `rank`. */
inline Tensor with_rank(Tensor tensor, Int rank) {
    Shape shape;
    while (shape.size() + tensor.shape.size() < rank) shape.push_back(1);
    if (tensor.scale.size() > 1 && 0 <= tensor.axis && tensor.axis < tensor.shape.size()) tensor.axis += shape.size();
    shape.append(tensor.shape.begin(), tensor.shape.end());
    tensor.shape = shape;
    return tensor;
}

/** What is stated of an output. The rest is inferred, and all of it for an absent tensor. */
struct Output {
    DataType dtype = DataType::kNone;
    Optional<Shape> shape{};
    Scales scale{};
    Optional<Int> zero_point{};
    Optional<Int> axis{};
    Ints zero_points{};
    bool drops_outer_ones = false;
    /** Asks for an optional output without stating its type. */
    bool wanted = false;

    Output() noexcept {}
    Output(DataType type, Nullopt = nullopt, Scales scales = {}, Optional<Int> zero = {})
        : dtype(type), scale(std::move(scales)), zero_point(zero) {}
    Output(DataType type, const Shape& sizes, Scales scales = {}, Optional<Int> zero = {})
        : dtype(type), shape(sizes), scale(std::move(scales)), zero_point(zero) {}

    template <typename Info, typename = std::enable_if_t<std::is_convertible<const Info&, Tensor>::value>>
    Output(const Info& info) {
        const Tensor& tensor = info;
        if (tensor.dtype == DataType::kNone) return;
        dtype = tensor.dtype;
        drops_outer_ones = tensor.drops_outer_ones;
        if (tensor.has_shape && (!drops_outer_ones || !tensor.shape.empty())) shape = tensor.shape;
        zero_points = tensor.zero_points;
        scale = tensor.scale;
        if (scale.size() > 0 || tensor.zero_point != 0) zero_point = tensor.zero_point;
        // Counted from the end, the axis stays the same when outer sizes are put back.
        if (scale.is_list()) axis = tensor.axis - (drops_outer_ones && tensor.axis >= 0 ? tensor.shape.size() : 0);
    }
};

/** What the device can do: `Capabilities::only({"fp16"})`. The names are not copied. */
class Capabilities {
public:
    static Capabilities all() { return Capabilities(true, {}); }
    static Capabilities only(const List<StringView>& names) { return Capabilities(false, names); }

    bool has(StringView name) const {
        for (StringView each : names_) {
            if (each == name) return true;
        }
        return all_;
    }

private:
    Capabilities(bool all, const List<StringView>& names) : all_(all), names_(names) {}

    bool all_;
    List<StringView> names_;
};

/** A broken rule. `field` is its place in a config. The rule "config" means that an argument is malformed. */
struct Failure {
    const char* rule;
    std::string message;
    const char* field;
    /** The one that the rule states, if any: "fallback", "unknown" or "refused". */
    const char* outcome = "";
};

/** What to know of a config that is supported: a known fault, or a rule with the outcome "emulated" or "composed"
 * that is broken, or a rule that is "undecided". */
struct Warning {
    const char* rule;
    const char* message;
    const char* field = "";
    const char* outcome = "";
};

/** Every operator's result adds its outputs, which like `warnings` are complete only when it is supported. */
struct Verdict {
    std::vector<Failure> failures{};
    List<Warning> warnings{};

    bool supported() const { return failures.empty(); }
    explicit operator bool() const { return supported(); }
};
