/** The names of presets' settings in a project, as far as they are not hidden files. */
export const SETTINGS_FILES = /^opencode\.jsonc?$/i;
