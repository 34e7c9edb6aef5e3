/** Kills a process that leads a group, such as a child that was started `detached`, with all that it has started. */
export function killGroup({ pid }: { pid?: number | undefined }): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing is left of it.
  }
}
