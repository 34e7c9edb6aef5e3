import { useSignal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { SHORTEST_PASSWORD } from "../../api/password-rules.ts";
import { connect } from "../connection.ts";
import { TextField } from "../parts/field.tsx";
import { loginNote } from "../session.ts";

/** The fields for a new password, and a function that gives it or throws if the two differ. */
export function useNewPassword(): [fields: JSX.Element, read: () => string] {
  const [password, again] = [useSignal(""), useSignal("")];
  const field = (label: string, value: Signal<string>, hint?: string): JSX.Element => (
    <TextField
      {...{ label, value, hint }}
      type="password"
      autocomplete="new-password"
      minLength={SHORTEST_PASSWORD}
      required
    />
  );
  const fields = (
    <>
      {field("New password", password, `At least ${SHORTEST_PASSWORD} characters. A few unrelated words do well.`)}
      {field("The same again", again)}
    </>
  );
  const read = (): string => {
    if (password.value !== again.value) throw new Error("The two passwords differ.");
    return password.value;
  };
  return [fields, read];
}

/** Goes to the login page after a change that has ended the user's own session. */
export function leaveWith(note: string): Promise<void> {
  loginNote.value = note;
  return connect();
}
