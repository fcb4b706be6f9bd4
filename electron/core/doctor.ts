/** Returns one sentence for each problem. Undefined entries are skipped. */
type Check = () => (string | undefined)[] | Promise<(string | undefined)[]>;

/** Collects the problems that `host.doctor` reports, from the checks that features add. */
export class Doctor {
  private readonly checks: Check[] = [];

  add(check: Check): void {
    this.checks.push(check);
  }

  async problems(): Promise<string[]> {
    const found = await Promise.all(this.checks.map((check) => check()));
    return found.flat().filter((problem) => problem !== undefined);
  }
}
