// Reads calls as words from standard input, and prints each result as a line of fields that end with \x1f.
#include <cstdlib>
#include <deque>

static long allocations = 0;
void* operator new(std::size_t size) {
    ++allocations;
    return std::malloc(size);
}
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace driver {
using namespace opmatrix;

std::deque<std::string> words;
std::deque<std::vector<double>> scale_lists;

const std::string& word() {
    char text[80] = "";
    words.emplace_back(std::scanf("%79s", text) == 1 ? text : "");
    return words.back();
}

void get(Int& value) { value = std::atoll(word().c_str()); }
void get(double& value) { value = std::atof(word().c_str()); }
void get(bool& value) { value = word() == "1"; }
void get(StringView& value) { value = word(); }
void get(Tensor& tensor);
void get(Output& output);

template <typename Enum, typename = std::enable_if_t<std::is_enum<Enum>::value>>
void get(Enum& value) {
    const std::string& name = word();
    unsigned at = 0;
    while (name != "-" && name != name_of(Enum(at))) ++at;
    value = Enum(at);
}

template <typename T>
T next();

template <typename T>
void get(List<T>& items) {
    items.clear();
    for (Int left = next<Int>(); left > 0; --left) items.push_back(next<T>());
}

template <typename T>
void get(Optional<T>& value) {
    if (next<bool>()) value = next<T>();
}

/** Leaves an argument at its default unless the call gives it. */
template <typename T>
void maybe(T& value) {
    if (next<bool>()) get(value);
}

template <typename T>
void maybe(Optional<T>& value) { get(value); }

template <typename T>
T next() {
    T value{};
    get(value);
    return value;
}

void get(Scales& scales) {
    const bool listed = next<bool>();
    const auto values = next<List<double>>();
    scale_lists.emplace_back(values.begin(), values.end());
    const auto& kept = scale_lists.back();
    scales = listed ? Scales(kept.data(), kept.size()) : values.empty() ? Scales() : Scales(values[0]);
}

template <typename Described>
void get_quantization(Described& t) { get(t.scale), maybe(t.zero_point), get(t.zero_points), maybe(t.axis); }

void get(Tensor& t) {
    get(t.dtype), get(t.has_shape);
    if (t.has_shape) get(t.shape);
    get_quantization(t), get(t.values), get(t.constant), get(t.least), get(t.greatest), get(t.channel_sum);
}

void get(Output& o) { get(o.dtype), maybe(o.shape), get_quantization(o), o.wanted = true; }

void put(const char* text) { std::printf("%s\x1f", text); }

void put(const Tensor& tensor) {
    if (tensor.dtype == DataType::kNone) return;
    std::printf("%s%s", name_of(tensor.dtype), tensor.has_shape ? "" : " ?");
    for (Int size : tensor.shape) std::printf(" %lld", static_cast<long long>(size));
    std::printf(" /");
    for (Int at = 0; at < tensor.scale.size(); ++at) std::printf(" %.17g", tensor.scale[at]);
    std::printf(" /");
    for (Int zero : tensor.zero_points.empty() ? Ints{tensor.zero_point} : tensor.zero_points)
        std::printf(" %lld", static_cast<long long>(zero));
    std::printf(" %lld\x1f", static_cast<long long>(tensor.axis));
}

void put(const List<Tensor>& tensors) {
    for (const Tensor& tensor : tensors) put(tensor);
}

bool put(const Verdict& verdict, long allocated) {
    std::printf("%ld\x1f", allocated);
    for (const Failure& f : verdict.failures) put(f.rule), put(f.message.c_str()), put(f.field), put(f.outcome);
    for (const Warning& w : verdict.warnings) put(w.rule), put(w.message), put(w.field), put(w.outcome);
    return verdict.supported();
}

bool dispatch(const std::string& op, const Capabilities& capabilities);
}  // namespace driver

int main() {
    using namespace driver;
    while (true) {
        const auto names = next<Optional<List<StringView>>>();
        if (!dispatch(word(), names ? Capabilities::only(*names) : Capabilities::all())) return 0;
        std::printf("\x1e");
        words.clear();
        scale_lists.clear();
    }
}
