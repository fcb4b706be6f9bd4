import { delimiter } from 'node:path';
import type { Environment } from './spawn';

/** The variables that Electron, a packager, an outer terminal or an outer agent set about itself. */
const FOREIGN = [
  /^(ELECTRON_.*|CHROME_(DESKTOP|CRASHPAD_.*)|ORIGINAL_XDG_CURRENT_DESKTOP|FC_FONTATIONS|NO_AT_BRIDGE)$/,
  /^(APPIMAGE|APPDIR|OWD|ARGV0|SNAP|SNAP_.*|GDK_PIXBUF_.*|DESKTOP_STARTUP_ID|XDG_ACTIVATION_TOKEN)$/,
  /^(TMUX|TMUX_PANE|STY|WINDOWID|TERMCAP|COLUMNS|LINES|TERM_PROGRAM_VERSION|TERM_SESSION_ID|VTE_VERSION)$/,
  /^(ITERM_SESSION_ID|KITTY_(PID|WINDOW_ID)|WEZTERM_PANE|WT_SESSION|CMUX_(WORKSPACE|SURFACE|TAB)_ID|SHLVL|PWD|OLDPWD|_)$/,
  /^AI_AGENT$/,
  /^MUSTER_(AGENT_TOKEN|CALLBACK_.*|RUNTIME)$/,
];

/** Set by `npm start`, and enough to make a version manager in a new shell refuse to load. */
const FROM_NPM = /^(npm_.*|INIT_CWD|NODE|COLOR)$/;

const SEARCH_PATHS = ['PATH', 'LD_LIBRARY_PATH', 'XDG_DATA_DIRS', 'GSETTINGS_SCHEMA_DIR'];

/** A copy of the environment as the user's own terminal would have it. `identities` match outer agents' session variables. */
export function scrub(source: NodeJS.ProcessEnv, identities: RegExp[]): Environment {
  const { APPDIR, ORIGINAL_XDG_CURRENT_DESKTOP, npm_lifecycle_event } = source;
  const foreign = [...FOREIGN, ...identities, ...(npm_lifecycle_event ? [FROM_NPM] : [])];
  const env: Environment = {};
  for (const [name, value] of Object.entries(source)) {
    if (value !== undefined && !foreign.some((pattern) => pattern.test(name))) env[name] = value;
  }
  if (ORIGINAL_XDG_CURRENT_DESKTOP) env.XDG_CURRENT_DESKTOP = ORIGINAL_XDG_CURRENT_DESKTOP;

  const isForeignFolder = (folder: string): boolean =>
    Boolean(APPDIR && `${folder}/`.startsWith(`${APPDIR}/`)) ||
    Boolean(npm_lifecycle_event && /node_modules[\\/]\.bin$|node-gyp-bin$/.test(folder));
  for (const name of SEARCH_PATHS) {
    const kept = env[name]?.split(delimiter).filter((folder) => !isForeignFolder(folder));
    if (kept?.some(Boolean)) env[name] = kept.join(delimiter);
    else delete env[name];
  }
  return env;
}
