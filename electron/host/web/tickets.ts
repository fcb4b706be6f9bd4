import { hash, randomBytes } from 'node:crypto';

export const newSecret = (): string => randomBytes(32).toString('base64url');

/** Secrets are looked up by this, so that the time of a look-up tells nothing of them. */
export const digestOf = (secret: string): string => hash('sha256', secret);

/** Secrets that work once, and not for long. */
export class Tickets<Grant> {
  private readonly lifeMs: number;
  private readonly all = new Map<string, { grant: Grant; expiresAt: number }>();

  constructor(lifeMs: number) {
    this.lifeMs = lifeMs;
  }

  issue(grant: Grant): { ticket: string; expiresAt: number } {
    for (const [digest, { expiresAt }] of this.all) if (expiresAt < Date.now()) this.all.delete(digest);
    const [ticket, expiresAt] = [newSecret(), Date.now() + this.lifeMs];
    this.all.set(digestOf(ticket), { grant, expiresAt });
    return { ticket, expiresAt };
  }

  redeem(ticket: string): Grant | undefined {
    const found = this.all.get(digestOf(ticket));
    this.all.delete(digestOf(ticket));
    return found && found.expiresAt >= Date.now() ? found.grant : undefined;
  }

  clear(): void {
    this.all.clear();
  }
}
