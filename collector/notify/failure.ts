/** Why something was not delivered. Its message is shown and stored, so it is never made from a secret. */
export class DeliveryFailure extends Error {
  /** Sending the same again would be refused again. */
  readonly permanent: boolean;
  /** How long the receiver asked to be left alone. */
  readonly retryAfterMs: number;

  constructor(message: string, permanent = false, retryAfterMs = 0) {
    super(message);
    this.permanent = permanent;
    this.retryAfterMs = retryAfterMs;
  }
}
