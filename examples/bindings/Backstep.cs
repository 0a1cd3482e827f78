// The part of <backstep/client.h> that a game's main loop needs, through P/Invoke.

using System;
using System.Runtime.InteropServices;

namespace Backstep {

public enum Status { Connecting, Loading, Waiting, Playing, Held, Reconnecting, Finished, Closed }
public enum LogLevel { Info, Warning, Error }
public enum MismatchKind { Protocol = 1, Game, Version, Data }
public enum Side { Unknown, Client, Server }
public enum FileDifference { Unknown, Changed, MissingOnClient, MissingOnServer }

public sealed class BackstepException : Exception {
  public readonly int Code;
  public BackstepException(int code, string message) : base(message) { Code = code; }
}

[StructLayout(LayoutKind.Sequential)]
public struct Bytes {
  public IntPtr Data;
  public UIntPtr Size;

  public byte[] ToArray() {
    var copy = new byte[(int)Size];
    if (copy.Length > 0) Marshal.Copy(Data, copy, 0, copy.Length);
    return copy;
  }
}

[StructLayout(LayoutKind.Sequential)]
public struct ConfirmedTick {
  uint size;
  [MarshalAs(UnmanagedType.I1)] public bool Agreed, Loaded;
  public long Tick;
  public ulong Hash, Digest;
}

[StructLayout(LayoutKind.Sequential)]
public struct View {
  internal uint Size;
  public Status Status;
  [MarshalAs(UnmanagedType.I1)] public bool Playing, HasState, Settled;
  public byte SeatCount;
  [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public byte[] Seats;
  public long Tick, ConfirmedTick;
  public ulong ConfirmedHash;
  public float Blend;
  public uint EventCount, ReceiptCount, RollbackDepth;
  [MarshalAs(UnmanagedType.I1)] public bool SnapshotLoaded, NewEpoch;
}

[StructLayout(LayoutKind.Sequential)]
public struct Mismatch {
  internal uint Size;
  public MismatchKind Kind;
  public Side Older;
  public uint ClientVersion, ServerVersion;
  public FileDifference FileDifference;
  internal IntPtr FileText;

  // Read it before the client is disposed of.
  public string File => Marshal.PtrToStringUTF8(FileText);
}

[UnmanagedFunctionPointer(CallingConvention.Cdecl)]
public delegate void Log(IntPtr user, LogLevel level,
                         [MarshalAs(UnmanagedType.LPUTF8Str)] string line);
[UnmanagedFunctionPointer(CallingConvention.Cdecl)]
public delegate void OnConfirmed(IntPtr user, ref ConfirmedTick confirmed);

// It stops short of the transport's callbacks: its size tells the library so.
[StructLayout(LayoutKind.Sequential)]
public struct Options {
  internal uint Size;
  public uint Seats;
  [MarshalAs(UnmanagedType.LPUTF8Str)]
  public string Server, Room, MatchOptions, DataFolder, RecordTo, Replay;
  public Bytes Token, Profile;
  public ulong Player, ProtocolId;
  [MarshalAs(UnmanagedType.I1)] public bool Spectate, Offline, HasSeed, HasInputDelay;
  public uint Bots;
  public ulong Seed;
  [MarshalAs(UnmanagedType.LPUTF8Str)] public string SavedGame;
  public uint InputDelay;
  public int MaxPredictionMs;
  public uint ResimulationBudgetMs, ConnectTimeoutMs, ReconnectTimeoutMs;
  public IntPtr User;
  public Log Log;
  public OnConfirmed OnConfirmed;
}

// Its callbacks must not throw: a managed exception cannot unwind through native code.
public sealed class Client : IDisposable {
  IntPtr handle;
  readonly Options options;  // Keeps the callbacks from the garbage collector.

  // `game` is what backstep_game() returns in the game's own library.
  public Client(IntPtr game, Options given) {
    options = given;
    options.Size = (uint)Marshal.SizeOf<Options>();
    Check(backstep_client_create(game, ref options, out handle));
  }

  public void Dispose() {
    backstep_client_destroy(handle);
    handle = IntPtr.Zero;
  }

  public void Submit(byte[] input, uint localPlayer = 0) =>
      Check(backstep_client_submit(handle, localPlayer, input, (UIntPtr)input.Length));

  public View Update() {
    Check(backstep_client_update(handle, IntPtr.Zero, IntPtr.Zero));
    var view = new View { Size = (uint)Marshal.SizeOf<View>() };
    Check(backstep_client_view(handle, ref view));
    return view;
  }

  public void KeepAlive() => Check(backstep_client_keep_alive(handle));

  // Null unless Update has thrown because this client differs from the server.
  public Mismatch? FindMismatch() {
    var mismatch = new Mismatch { Size = (uint)Marshal.SizeOf<Mismatch>() };
    return backstep_client_mismatch(handle, ref mismatch) == 0 ? mismatch : (Mismatch?)null;
  }

  public byte[] SavedState(long tick) {
    Bytes state;
    Check(backstep_client_saved_state(handle, tick, out state));
    return state.ToArray();
  }

  static void Check(int result) {
    if (result == 0) return;
    throw new BackstepException(result, Marshal.PtrToStringUTF8(backstep_client_message()));
  }

  const string Library = "backstep_c";
  const CallingConvention C = CallingConvention.Cdecl;

  [DllImport(Library, CallingConvention = C)]
  static extern IntPtr backstep_client_message();
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_create(IntPtr game, [In] ref Options options, out IntPtr client);
  [DllImport(Library, CallingConvention = C)]
  static extern void backstep_client_destroy(IntPtr client);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_submit(IntPtr client, uint player, byte[] input, UIntPtr size);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_update(IntPtr client, IntPtr read, IntPtr user);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_keep_alive(IntPtr client);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_view(IntPtr client, ref View view);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_mismatch(IntPtr client, ref Mismatch mismatch);
  [DllImport(Library, CallingConvention = C)]
  static extern int backstep_client_saved_state(IntPtr client, long tick, out Bytes state);
}

}
