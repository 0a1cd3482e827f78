#pragma once

// All that a typed game needs. A game is a struct:
//
//     struct Pong {
//       static constexpr backstep::GameInfo info{.name = "pong", .version = 1, .max_players = 2};
//       struct Input { std::int8_t move; backstep::Press serve; BACKSTEP_FIELDS(move, serve); };
//       struct State { ...; BACKSTEP_FIELDS(...); };
//       static void start(State&, const backstep::Setup&);
//       static void step(State&, backstep::Frame<Pong>&);
//     };
//
// `start` may return Expected<> to refuse its options, and may take `const Data&` as well.
// The rest is optional:
//
//     Input            May be left out of a game that is played by commands alone.
//     Command, Event   A listed struct, or a std::variant of several.
//     Result           A listed struct, for Frame::finish.
//     Data             Read-only maps and tuning, with `Expected<> load(const DataSource&)` and
//                      either a field list or `std::uint64_t fingerprint() const`. Several may load
//                      at once, on different threads.
//     Cache            Anything derived from the state. Whenever the state is replaced it is made
//                      anew, unless it has `void restored(const State&)` to be told instead.
//     static bool valid(const State&);                  Refuses to load a state that the step could
//                                                       not survive. May take `const Data&` too.
//     static void check(Input&);                        Clamps what a player may have forged.
//     static void predict(Input&);                      Guesses the next input, after one-shots
//                                                       have been cleared.
//     static void merge(const Input& earlier, Input&);  Replaces merge_one_shots.
//     static Input bot(const State&, Bot<Pong>&);       Plays a seat. Void without an Input.

#include <backstep/containers.hpp>
#include <backstep/game/table.hpp>
#include <backstep/math.hpp>
