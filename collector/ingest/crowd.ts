/**
 * Connections that wait for a turn. The turns go by lot among addresses, so that none can keep another out.
 * In the order of arrival, all the time would be spent on clients that are about to give up.
 */
export class Crowd {
  readonly #byAddress = new Map<string, (() => void)[]>();
  readonly #addresses: string[] = [];

  get isEmpty(): boolean {
    return this.#addresses.length === 0;
  }

  add(address: string, waiter: () => void): void {
    const others = this.#byAddress.get(address);
    if (others) return void others.push(waiter);
    this.#byAddress.set(address, [waiter]);
    this.#addresses.push(address);
  }

  remove(address: string, waiter: () => void): void {
    const waiters = this.#byAddress.get(address)!;
    waiters.splice(waiters.lastIndexOf(waiter), 1);
    if (waiters.length > 0) return;
    this.#byAddress.delete(address);
    this.#addresses.splice(this.#addresses.indexOf(address), 1);
  }

  /** An address's newest. */
  draw(): () => void {
    return this.#byAddress.get(this.#addresses[Math.floor(Math.random() * this.#addresses.length)]!)!.at(-1)!;
  }
}
