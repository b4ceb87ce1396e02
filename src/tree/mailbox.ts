import type { Mail } from "./types.ts";

/** Mail waits here and nowhere else. Taking is the only way out, so each piece arrives once. */
export class Mailbox {
  #mail: Mail[] = [];

  get waiting(): readonly Mail[] {
    return this.#mail;
  }

  post(mail: Mail): void {
    this.#mail.push(mail);
  }

  take(wanted: (mail: Mail) => boolean = () => true): Mail[] {
    const taken = this.#mail.filter(wanted);
    this.#mail = this.#mail.filter((mail) => !taken.includes(mail));
    return taken;
  }
}
