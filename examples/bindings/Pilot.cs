// Flies a ship in the `ported` example from C#. The simulation is the game's own library, the same
// that the server loads; C# reads the controls and would draw.
//
//     backstep-server --game ported
//     LD_LIBRARY_PATH=build/release/lib mono build/release/bin/Pilot.exe 127.0.0.1:7777 600
//
// It plays until that tick is confirmed, and prints the hash of the tick's state.

using System;
using System.Runtime.InteropServices;
using System.Threading;
using Backstep;

static class Pilot {
  [DllImport("ported.so", CallingConvention = CallingConvention.Cdecl)]
  static extern IntPtr backstep_game();

  // As in dogfight.h.
  const byte Right = 2, Thrust = 4, Fire = 8;
  const int FirstShipOffset = 4, ShipSize = 32;

  static void Play(string server, long goal) {
    var reached = false;
    var options = new Options {
      Server = server,
      ConnectTimeoutMs = 30000,
      Log = (user, level, line) => Console.Error.WriteLine($"{level}: {line}"),
      OnConfirmed = (IntPtr user, ref ConfirmedTick confirmed) => {
        if (reached || confirmed.Tick < goal || !confirmed.Agreed) return;
        reached = true;
        Console.WriteLine($"tick {confirmed.Tick} hash {confirmed.Hash:x16}");
      },
    };
    using (var client = new Client(backstep_game(), options)) {
      var view = new View();
      while (!reached) {
        client.Submit(new[] { (byte)(Thrust | (view.Tick % 30 < 10 ? Right : Fire)) });
        view = Update(client);
        Thread.Sleep(8);
      }
      var state = client.SavedState(view.ConfirmedTick);
      var ship = FirstShipOffset + view.Seats[0] * ShipSize;
      float x = BitConverter.ToSingle(state, ship), y = BitConverter.ToSingle(state, ship + 4);
      Console.WriteLine($"seat {view.Seats[0]} is at {x:f1}, {y:f1}");
    }
  }

  static View Update(Client client) {
    try {
      return client.Update();
    } catch (BackstepException) {
      // A game would ask the player to update here, if the older side is the client.
      if (client.FindMismatch() is Mismatch found) {
        Console.WriteLine($"mismatch {found.Kind}, older side {found.Older}, file '{found.File}'");
      }
      throw;
    }
  }

  static int Main(string[] arguments) {
    long goal;
    if (arguments.Length != 2 || !long.TryParse(arguments[1], out goal)) {
      Console.Error.WriteLine("usage: Pilot HOST:PORT TICK");
      return 2;
    }
    try {
      Play(arguments[0], goal);
      return 0;
    } catch (BackstepException failure) {
      Console.Error.WriteLine($"Pilot: {failure.Message}");
      return 1;
    }
  }
}
