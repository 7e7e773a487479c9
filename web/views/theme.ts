/** theme.css, for what paints a canvas. */
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
/** Reading a style makes the browser work out every pending one, so each is read once a theme. */
const colours = { light: new Map<string, string>(), dark: new Map<string, string>() };

export function currentTheme(): "light" | "dark" {
  return darkScheme.matches ? "dark" : "light";
}

export function onThemeChange(listener: () => void): void {
  // Not on `darkScheme`: Chromium drops the event of a query that was read since the change.
  matchMedia(darkScheme.media).addEventListener("change", listener);
}

export function themeColour(name: string): string {
  const known = colours[currentTheme()];
  const value =
    known.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  known.set(name, value);
  return value;
}
