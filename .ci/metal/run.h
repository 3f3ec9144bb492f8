// Follows a kernel that has one buffer of 64 words. It runs it once and prints them.
extern "C" int printf(const char*, ...);

namespace runner {

alignas(32) inline uint words[64];
inline const uint sizes[] = {sizeof words};

template <class T> struct argument { static T get() { return T(0); } };
template <class T> struct argument<T&> { static T& get() { return *(T*)words; } };
template <> struct argument<const uint*> { static const uint* get() { return sizes; } };

template <class... Parameters> void run(void (*entry)(Parameters...)) { entry(argument<Parameters>::get()...); }

}

int main() {
    for (uint i = 0; i < 64; i++) runner::words[i] = i;
    runner::run(main0);
    for (uint word : runner::words) ::printf("%u\n", word);
}
