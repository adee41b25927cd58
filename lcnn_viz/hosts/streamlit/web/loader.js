// Streamlit sends a component's script with every page, so this one only fetches the rest, which is cached.

/** @type {Promise<[{ default: (component: unknown, markup: string) => unknown }, string, unknown]> | undefined} */
let loaded;

/** @param {{ data: { mount: string, markup: string } }} component */
export default async function load(component) {
  const { mount, markup } = component.data;
  const [module, html] = await (loaded ??= Promise.all([
    import(new URL(mount, location.href).href),
    fetch(markup).then((response) => response.text()),
    document.fonts.ready,
  ]));
  return module.default(component, html);
}
