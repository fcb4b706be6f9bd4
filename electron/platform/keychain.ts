/** The system's keychain, which only the desktop app has. Both methods throw `no-key` if it is unavailable. */
export interface Keychain {
  encrypt(key: string): Promise<string>;
  decrypt(sealed: string): Promise<string>;
}
