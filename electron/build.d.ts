/** Set by the build, from package.json. */
declare const MUSTER_VERSION: string;

declare module '*?raw' {
  const text: string;
  export default text;
}

/** The path of a file that the build copies beside the scripts. */
declare module '*?asset' {
  const path: string;
  export default path;
}
