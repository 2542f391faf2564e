import { button, h } from "./dom.js";

// A review is served on a new port each time, and only a cookie outlives that. A file has no cookies.
const isServed = location.protocol === "http:";

function rememberedTheme() {
  try {
    return isServed ? document.cookie.match(/bjc_theme=(dark|light)/)?.[1] : localStorage.getItem("bjc-theme");
  } catch {
    return null; // A sandboxed page has no storage.
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  try {
    if (isServed) document.cookie = `bjc_theme=${style.colorScheme}; Path=/; Max-Age=31536000; SameSite=Lax`;
    else localStorage.setItem("bjc-theme", style.colorScheme);
  } catch {
    // It holds until the page is closed.
  }
}

export function masthead(behavior, ...controls) {
  document.documentElement.style.colorScheme = rememberedTheme() ?? "";
  const theme = button(".quiet.theme", "◐", switchTheme, { "aria-label": "Switch between light and dark" });
  return h("header.masthead", h("div.page", h("span.brand", "bjc"), h("span.behavior", behavior), controls, theme));
}
