import { systemBus, type MessageBus } from "@homebridge/dbus-native";

export const SYSTEMD = "org.freedesktop.systemd1";
export const MANAGER = { destination: SYSTEMD, path: "/org/freedesktop/systemd1", interface: `${SYSTEMD}.Manager` };

export interface SystemBus {
  readonly connection: MessageBus["connection"];
  /** Gives the answer's first value. */
  call<Answer>(message: object): Promise<Answer>;
  close(): void;
}

/** A connection that needs no privilege. Any fault closes it, and so does a call that takes longer than `answerMs`. */
export function openSystemBus(answerMs: number): SystemBus {
  const bus = systemBus();
  const { connection } = bus;
  const { stream } = connection;
  const close = (): void => void stream.destroy();
  connection.on("error", close);

  const call = <Answer>(message: object): Promise<Answer> =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(close, answerMs).unref();
      const closed = (): void => reject(new Error("the system bus does not answer"));
      if (stream.destroyed) return closed();
      stream.once("close", closed);
      bus.invoke(message, (error, answer: Answer) => {
        clearTimeout(timer);
        stream.off("close", closed);
        if (!error) return resolve(answer);
        close();
        reject(new Error(`the system bus refused: ${String(error.message)}`));
      });
    });
  return { connection, call, close };
}
