/** Puts the host together, one part after another. Each gets what those before it have returned. */
export class Assembly<Parts extends object> {
  readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** The compiler refuses a part whose dependencies are not there yet. */
  add<Added>(register: (parts: Parts) => Added): Assembly<Added extends object ? Parts & Added : Parts> {
    return new Assembly({ ...this.parts, ...register(this.parts) }) as Assembly<never>;
  }
}
