// The agent and a module's process exchange lines of JSON over its standard input and output.

/** Starts a line from the process, to tell it from whatever the module prints. */
export const MARK = "\u001ewakeherd ";

/** The first asks for a reading. Files are answered in the order in which they were asked for. */
export type ToModule = { load?: { code: string; options: unknown } } | { file: { text: string } | { error: string } };

/** `metrics` is in Prometheus' text format. */
export type FromModule = { metrics: string } | { error: string } | { readFile: string };
