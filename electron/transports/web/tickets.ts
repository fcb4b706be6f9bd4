import { hashSecret, newSecret } from '../../platform/secrets';

/** Single-use secrets that expire. */
export class Tickets<Grant> {
  private readonly lifeMs: number;
  private readonly all = new Map<string, { grant: Grant; expiresAt: number }>();

  constructor(lifeMs: number) {
    this.lifeMs = lifeMs;
  }

  issue(grant: Grant): { ticket: string; expiresAt: number } {
    for (const [digest, { expiresAt }] of this.all) if (expiresAt < Date.now()) this.all.delete(digest);
    const [ticket, expiresAt] = [newSecret(), Date.now() + this.lifeMs];
    this.all.set(hashSecret(ticket), { grant, expiresAt });
    return { ticket, expiresAt };
  }

  redeem(ticket: string): Grant | undefined {
    const digest = hashSecret(ticket);
    const found = this.all.get(digest);
    this.all.delete(digest);
    return found && found.expiresAt >= Date.now() ? found.grant : undefined;
  }

  clear(): void {
    this.all.clear();
  }
}
