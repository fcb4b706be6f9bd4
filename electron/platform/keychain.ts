/** The system's keychain, which only the app has. Both throw `no-key` where they cannot. */
export interface Keychain {
  seal(key: string): Promise<string>;
  open(sealed: string): Promise<string>;
}
