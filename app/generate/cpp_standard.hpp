#if OPMATRIX_HAS_CPP17
template <typename T>
using Optional = std::optional<T>;
using Nullopt = std::nullopt_t;
using std::nullopt;
using StringView = std::string_view;
#else
struct Nullopt {
    explicit constexpr Nullopt(int) {}
};
constexpr Nullopt nullopt{0};

/** As much of std::optional as the arguments need. */
template <typename T>
class Optional {
public:
    Optional() noexcept {}
    Optional(Nullopt) noexcept {}
    template <typename From = T, typename = std::enable_if_t<std::is_convertible<From, T>::value>>
    Optional(From&& from) : value_(std::forward<From>(from)), is_set_(true) {}

    /** For a list in braces. Numbers go by way of the constructor, so that `= {}` clears them. */
    template <typename From = T,
              typename = std::enable_if_t<std::is_class<T>::value && std::is_convertible<From, T>::value>>
    Optional& operator=(From&& from) {
        value_ = std::forward<From>(from);
        is_set_ = true;
        return *this;
    }

    bool has_value() const { return is_set_; }
    explicit operator bool() const { return is_set_; }
    const T& operator*() const { return value_; }
    T& operator*() { return value_; }
    const T* operator->() const { return &value_; }
    T* operator->() { return &value_; }
    T value_or(const T& otherwise) const { return is_set_ ? value_ : otherwise; }
    void reset() { is_set_ = false; }

private:
    T value_{};
    bool is_set_ = false;
};

/** As much of std::string_view as the arguments need. */
class StringView {
public:
    StringView() noexcept {}
    StringView(const char* text) noexcept : data_(text), size_(std::char_traits<char>::length(text)) {}
    StringView(const char* text, std::size_t count) noexcept : data_(text), size_(count) {}
    StringView(const std::string& text) noexcept : data_(text.data()), size_(text.size()) {}

    const char* data() const { return data_; }
    std::size_t size() const { return size_; }

    friend bool operator==(StringView left, StringView right) {
        return left.size_ == right.size_ && std::char_traits<char>::compare(left.data_, right.data_, left.size_) == 0;
    }

private:
    const char* data_ = "";
    std::size_t size_ = 0;
};
#endif
