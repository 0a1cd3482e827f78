/* BACKSTEP_BUILD: how the including file is being compiled, as a string literal. It is what
 * BackstepGame::build is for, and tells two sides of a desync apart. */
#ifndef BACKSTEP_GAME_BUILD_H
#define BACKSTEP_GAME_BUILD_H

#define BACKSTEP_QUOTE_TOKEN(token) #token
#define BACKSTEP_QUOTE(macro) BACKSTEP_QUOTE_TOKEN(macro)

#if defined(__clang__)
#define BACKSTEP_COMPILER \
  "clang " BACKSTEP_QUOTE(__clang_major__) "." BACKSTEP_QUOTE(__clang_minor__)
#elif defined(__GNUC__)
#define BACKSTEP_COMPILER "gcc " BACKSTEP_QUOTE(__GNUC__) "." BACKSTEP_QUOTE(__GNUC_MINOR__)
#elif defined(_MSC_VER)
#define BACKSTEP_COMPILER "msvc " BACKSTEP_QUOTE(_MSC_VER)
#else
#define BACKSTEP_COMPILER "unknown-compiler"
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define BACKSTEP_ARCHITECTURE " x86-64"
#elif defined(__aarch64__) || defined(_M_ARM64)
#define BACKSTEP_ARCHITECTURE " arm64"
#elif defined(__i386__) || defined(_M_IX86)
#define BACKSTEP_ARCHITECTURE " x86"
#elif defined(__arm__) || defined(_M_ARM)
#define BACKSTEP_ARCHITECTURE " arm32"
#elif defined(__wasm__)
#define BACKSTEP_ARCHITECTURE " wasm"
#else
#define BACKSTEP_ARCHITECTURE " unknown-architecture"
#endif

#if defined(_WIN32)
#define BACKSTEP_SYSTEM " windows"
#elif defined(__APPLE__)
#define BACKSTEP_SYSTEM " apple"
#elif defined(__linux__)
#define BACKSTEP_SYSTEM " linux"
#else
#define BACKSTEP_SYSTEM ""
#endif

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#define BACKSTEP_OPTIMIZATION " fast-math"
#elif defined(__OPTIMIZE__) || (defined(_MSC_VER) && defined(NDEBUG))
#define BACKSTEP_OPTIMIZATION " optimized"
#else
#define BACKSTEP_OPTIMIZATION " unoptimized"
#endif

#if defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define BACKSTEP_FUSING " fma"
#else
#define BACKSTEP_FUSING ""
#endif

#define BACKSTEP_BUILD \
  BACKSTEP_COMPILER BACKSTEP_ARCHITECTURE BACKSTEP_SYSTEM BACKSTEP_OPTIMIZATION BACKSTEP_FUSING

#endif
