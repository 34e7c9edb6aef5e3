const MACHINE = process.arch === "arm64" ? "aarch64" : "x86_64";

export const LIBFAKETIME = `/usr/lib/${MACHINE}-linux-gnu/faketime/libfaketimeMT.so.1`;

/** Gives a process a wall clock of its own, which its TLS library sees too. The monotonic clocks stay true. */
export const OWN_CLOCK = {
  LD_PRELOAD: LIBFAKETIME,
  FAKETIME_CACHE_DURATION: "1",
  FAKETIME_DONT_FAKE_MONOTONIC: "1",
  // Otherwise libfaketime 0.9.10 adds the clock's error to monotonic waits, such as the collector's naps.
  FAKETIME_FORCE_MONOTONIC_FIX: "0",
};
