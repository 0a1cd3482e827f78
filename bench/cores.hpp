#pragma once

// What is measured gets one core, and what loads it another.

namespace backstep::bench {

enum class Cores : unsigned char { measured, loading, all };

/// Confines this thread, and the threads and processes that it starts from now on.
void run_on(Cores cores);

}  // namespace backstep::bench
