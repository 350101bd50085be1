// @ts-check
// Keeps a page current: at each event on its stream, it is fetched again and changed in place.
export {};

const RETRY_MS = 3000;
const FETCH_TIMEOUT_MS = 15_000;
const SLOW_REFRESH_MS = 30_000; // for times such as "2 minutes ago", and to notice a server that has fallen silent
const TYPING_PAUSE_MS = 200;

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));

/** @type {EventSource | undefined} */
let changes;
let refreshing = false;
let outdated = false;

/**
 * Makes a node like another by changing only what differs, so that focus, selection, scrolling
 * and whatever has been typed all stay. What is marked data-keep is left alone.
 * @param {Node} node
 * @param {Node} model
 * @returns {void}
 */
function morph(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
  } else if (!node.hasAttribute("data-keep") && !node.isEqualNode(model)) {
    const entry = entryOf(node);
    morphAttributes(node, model);
    morphChildren(node, model);
    if (node instanceof HTMLSelectElement && entry !== undefined) node.value = entry;
    // Once a field has been typed in, a browser never updates it, even if the typing was undone.
    if (node instanceof HTMLInputElement && entry === undefined) node.value = node.defaultValue;
  }
}

/**
 * @param {Element} field
 * @returns {string | undefined} what the visitor has typed or chosen in it, or is about to
 */
function entryOf(field) {
  const focused = field === document.activeElement;
  if (field instanceof HTMLInputElement && (focused || field.value !== field.defaultValue)) return field.value;
  if (field instanceof HTMLSelectElement && !field.selectedOptions[0]?.defaultSelected) return field.value;
  return undefined;
}

/**
 * @param {Element} element
 * @param {Element} model
 * @returns {void}
 */
function morphAttributes(element, model) {
  for (const name of new Set([...element.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || value === element.getAttribute(name)) continue; // The visitor opens and closes details.
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/**
 * Says what a node is, so that a focused link or a chosen option never turns into its neighbour.
 * @param {Node} node
 * @returns {string}
 */
function identityOf(node) {
  if (node instanceof HTMLOptionElement) return `OPTION ${node.value}`;
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("id") ?? node.getAttribute("href") ?? node.getAttribute("name")}`;
}

/**
 * Pairs each child with the first one left that has the same identity.
 * @param {Element} parent
 * @param {Element} model
 * @returns {void}
 */
function morphChildren(parent, model) {
  const unpaired = Map.groupBy(parent.childNodes, identityOf);
  const children = [...model.childNodes].map((wanted) => {
    const child = unpaired.get(identityOf(wanted))?.shift();
    if (child) morph(child, wanted);
    return child ?? wanted;
  });
  for (const child of [...unpaired.values()].flat()) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @param {string} text
 * @param {"good" | "busy"} tone
 * @returns {void}
 */
function showConnection(text, tone) {
  if (connection.textContent !== text) connection.textContent = text;
  connection.className = `connection ${tone}`;
}

/**
 * Fetches the page again, once at a time however often it is asked to.
 * @returns {Promise<void>}
 */
async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  while (outdated && !document.hidden) {
    outdated = false;
    try {
      await fetchPage();
    } catch {
      showConnection("Reconnecting…", "busy");
      stopWatching();
      outdated = true;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  refreshing = false;
}

/** @returns {Promise<void>} It is rejected if another try may do better. */
async function fetchPage() {
  const query = location.search;
  const response = await fetch(location.href, { headers: { "X-Drover-Refresh": "true" }, signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (response.redirected) return location.reload(); // to the sign-in form
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("main");
  if (!fresh || response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  if (query !== location.search) return; // The filter has changed meanwhile, and asked for its own fetch.
  const focused = document.activeElement;
  morph(main, fresh);
  document.title = page.title;
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its row has moved.
  if (main.dataset.watch) return watch();
  stopWatching(); // It has become a refusal.
  connection.textContent = "";
}

/** @returns {void} */
function watch() {
  if (changes || !main.dataset.watch || document.hidden) return;
  changes = new EventSource(main.dataset.watch);
  changes.onopen = () => showConnection("Live", "good");
  changes.onmessage = refresh;
  changes.onerror = () => {
    showConnection("Reconnecting…", "busy");
    stopWatching();
    setTimeout(refresh, RETRY_MS / 3);
  };
}

/** @returns {void} */
function stopWatching() {
  changes?.close();
  changes = undefined;
}

/**
 * Applies a list's filter as it is typed.
 * @returns {void}
 */
function filterAsTyped() {
  let timer = 0;
  main.addEventListener("input", ({ target }) => {
    const form = target instanceof Element && target.closest("form.filter");
    if (!(form instanceof HTMLFormElement)) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const query = new URLSearchParams();
      for (const [name, value] of new FormData(form)) if (value) query.set(name, String(value));
      history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
      stopWatching(); // The stream was for the old filter.
      refresh();
    }, TYPING_PAUSE_MS);
  });
}

// A browser allows only six connections to a server, so a tab that is out of sight gives up its stream.
document.addEventListener("visibilitychange", () => {
  stopWatching();
  if (main.dataset.watch) refresh();
});
setInterval(() => main.dataset.watch && refresh(), SLOW_REFRESH_MS);

document.documentElement.classList.add("scripted");
filterAsTyped();
watch();
