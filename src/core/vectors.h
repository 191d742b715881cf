#ifndef HERITWIN_CORE_VECTORS_H
#define HERITWIN_CORE_VECTORS_H

// The one way between memory and the compilers' vector types. A cast pointer would promise an
// alignment that an array of numbers lacks, and would break the aliasing rules. Each copy compiles
// to one unaligned move.

namespace heritwin {
namespace {  // NOLINT(cert-dcl59-cpp)

#define HERITWIN_INLINE inline __attribute__((always_inline))

template <typename Vector>
HERITWIN_INLINE Vector load(const void* const from) {
  Vector result;
  __builtin_memcpy(&result, from, sizeof result);
  return result;
}

template <typename Vector>
HERITWIN_INLINE void store(void* const to, const Vector values) {
  __builtin_memcpy(to, &values, sizeof values);
}

// Casts each element. GCC 8, which R 4.1 has on Windows, lacks the built-in.
template <typename To, typename From>
HERITWIN_INLINE To convert(const From& from) {
#if defined(__clang__) || __GNUC__ >= 9
  return __builtin_convertvector(from, To);
#else
  To result = {};
  for (unsigned i = 0; i < sizeof from / sizeof from[0]; ++i) result[i] = from[i];
  return result;
#endif
}

}  // namespace
}  // namespace heritwin

#endif
