/** The system's keychain, which only the app has. Both throw `no-key` where they cannot. */
export interface Keychain {
  encrypt(key: string): Promise<string>;
  decrypt(sealed: string): Promise<string>;
}
