/** Set by the build, from package.json. */
declare const MUSTER_VERSION: string;

declare module '*?raw' {
  const text: string;
  export default text;
}
