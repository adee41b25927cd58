// Streamlit escapes the commas in the address bar, which makes links hard to read.

/** @param {string | URL} url */
const readable = (url) => String(url).replace(/%(2C|3A|3B|2A)/g, decodeURIComponent);

export function keepAddressReadable() {
  for (const name of /** @type {const} */ (["pushState", "replaceState"])) {
    const write = history[name].bind(history);
    history[name] = (state, title, url) => write(state, title, readable(url ?? location.href));
  }
  history.replaceState(history.state, "");
}
