// Mounts the player as a Streamlit component.
/** @import { Update } from "./express.js" */
import { keepAddressReadable } from "./address.js";
import { Inbox } from "./express.js";
import { Player } from "./player.js";

/**
 * @typedef {object} Message
 * @property {string} express The line's address.
 * @property {number} handled The last event that the page has acted on.
 * @property {{ id: number, name: string, base64: string } | null} download
 */

/** @typedef {{ player: Player, events: { id: number }[], saved: number }} Mounted */

/** @type {WeakMap<Element, Mounted>} */
const mounted = new WeakMap();
/** The page's one player. @type {Player | undefined} */
let current;
const showNewest = () => current?.root.isConnected && current.show(inbox.scene, inbox.options);
const inbox = new Inbox(showNewest, greetSoon);
let lastId = 0;

keepAddressReadable();

/** After a restart or a sleep, Streamlit would spend the student's next change on starting a new session. */
function greetSoon() {
  setTimeout(() => {
    if (!document.querySelector("[data-test-connection-state=CONNECTED]")) greetSoon();
    else if (current?.root.isConnected) current.send?.({ type: "hello" });
  }, 1000);
}

/** @param {{ parentElement: HTMLElement, data: Message & Update, setStateValue: (name: string, value: unknown) => void }} component */
export default function mount({ parentElement, data, setStateValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector("[data-scene]"));
  /** @type {Mounted} */
  const state = mounted.get(root) ?? {
    // Streamlit may merge quick updates, so events are sent again until the page has acted on them.
    player: new Player(root, (event) => {
      state.events.push({ ...event, id: lastId = Math.max(Date.now(), lastId + 1) });
      setStateValue("events", [...state.events]);
    }),
    events: [],
    saved: 0,
  };
  mounted.set(root, state);
  state.events = state.events.filter(({ id }) => id > data.handled);

  if (data.download && data.download.id !== state.saved) {
    state.saved = data.download.id;
    Object.assign(document.createElement("a"), {
      href: `data:application/octet-stream;base64,${data.download.base64}`,
      download: data.download.name,
    }).click();
    state.player.send?.({ type: "saved" });
  }

  if (root.isConnected) current = state.player;
  inbox.take(data);
  showNewest();
  inbox.connect(data.express);
  // This also runs when a newer update overtakes this one, with the player still on the page.
  return () => root.isConnected || state.player.close();
}
