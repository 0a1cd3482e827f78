#pragma once

#include <functional>

/// Hosts a match of the starter game in this process, and plays it over loopback with two clients.
/// `wait` is called between frames. True if both finished it, on one hash.
bool play_match(const std::function<void()>& wait);
