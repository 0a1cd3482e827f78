#pragma once

// What the code in docs/client.md and docs/lobbies.md takes for granted.

#include <thread>

#include <backstep/client.hpp>

#include "examples/arena/arena.hpp"

bool running();
arena::Arena::Input read_controls();
void draw(const arena::Arena::State& previous, const arena::Arena::State& current, float blend);
float x_in(const arena::Arena::State& state);
void show(std::string_view text);
void start_sound(std::uint64_t key, std::int64_t age);
void stop_sound(std::uint64_t key);
void load_level();
void relay_send(const std::uint8_t* data, std::size_t size);
std::size_t relay_poll(std::uint8_t* buffer, std::size_t capacity);
