import { useHost } from '../../shell/store';

/** Puts the user's fonts ahead of the bundled ones, now and whenever they change. */
export function followFonts(): void {
  const { style } = document.documentElement;
  const apply = (): void => {
    const { textFont, codeFont } = useHost.getState().preferences;
    for (const [token, font] of Object.entries({ sans: textFont, mono: codeFont }))
      style.setProperty(`--${token}`, font && `"${font}", var(--bundled-${token})`);
  };
  apply();
  useHost.subscribe((now, before) => now.preferences !== before.preferences && apply());
}
