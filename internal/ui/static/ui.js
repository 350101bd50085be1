// @ts-check
// Every page works without this script. It keeps a page current, follows logs, and adds keyboard shortcuts.

const RETRY_MS = 3000;
const SLOW_REFRESH_MS = 30_000; // for times such as "2 minutes ago", which change with no event
const TYPING_PAUSE_MS = 200;
const MAX_LOG_CHARS = 512 * 1024;

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));

/** @param {number} ms @returns {Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Updating a page in place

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
    morphAttributes(node, model);
    morphChildren(node, model);
  }
}

/** @param {Element} element @param {Element} model @returns {void} */
function morphAttributes(element, model) {
  for (const name of new Set([...element.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || value === element.getAttribute(name)) continue; // The visitor opens and closes details.
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/**
 * Pairs each child with the first one left that has the same id or, lacking one, the same tag.
 * @param {Element} parent
 * @param {Element} model
 * @returns {void}
 */
function morphChildren(parent, model) {
  /** @type {(node: Node) => string} */
  const keyOf = (node) => `${node.nodeName} ${(node instanceof Element && node.getAttribute("id")) || ""}`;
  const unpaired = Map.groupBy(parent.childNodes, keyOf);
  const children = [...model.childNodes].map((wanted) => {
    const child = unpaired.get(keyOf(wanted))?.shift();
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

// Keeping a page current

/** @type {EventSource | undefined} */
let changes;
let refreshing = false;
let outdated = false;

/** @param {string} text @param {"good" | "busy"} tone @returns {void} */
function showConnection(text, tone) {
  if (connection.textContent !== text) connection.textContent = text;
  connection.className = `connection ${tone}`;
}

/** Fetches the page again, once at a time however often it is asked to. @returns {Promise<void>} */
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
      await pause(RETRY_MS);
    }
  }
  refreshing = false;
}

/** @returns {Promise<void>} It is rejected if another try may do better. */
async function fetchPage() {
  const response = await fetch(location.href, { headers: { "X-Drover-Refresh": "true" } });
  if (response.redirected) return location.reload(); // to the sign-in form
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("main");
  if (!fresh || response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  const focused = document.activeElement;
  morph(main, fresh);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its row has moved.
  if (main.dataset.watch) return watch();
  stopWatching(); // It has become an error page.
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

/** Applies a list's filter as it is typed. @returns {void} */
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

// Following a log

/** Adds to a log, and stays at its end unless the visitor has scrolled up. @param {HTMLElement} log @param {string} text @returns {void} */
function appendLog(log, text) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  const content = log.firstChild instanceof Text ? log.firstChild : log.appendChild(new Text());
  content.appendData(text);
  if (content.length > MAX_LOG_CHARS) content.deleteData(0, content.length - MAX_LOG_CHARS / 2);
  if (atEnd) log.scrollTop = log.scrollHeight;
}

/**
 * Shows a log's tail and all that follows, until its task has ended for good or the signal says to stop.
 * @param {HTMLElement} log
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function followLog(log, signal) {
  const status = /** @type {HTMLElement} */ (document.getElementById("log-status"));
  log.scrollTop = log.scrollHeight;
  while (!signal.aborted) {
    try {
      const response = await fetch(log.dataset.follow ?? "", { signal, redirect: "error" });
      if (response.ok && response.body) {
        status.textContent = "Following. New output appears here.";
        await readLog(log, response.body);
        status.textContent = "The task has ended.";
        return;
      }
      const refused = response.status === 403;
      status.textContent = refused ? "You may no longer read this log." : await response.text();
      if (refused) return;
    } catch {
      if (!signal.aborted) status.textContent = "The connection was lost. Trying again…";
    }
    await pause(RETRY_MS);
  }
}

/** The stream begins with the tail, which replaces what is shown. @param {HTMLElement} log @param {ReadableStream} body @returns {Promise<void>} */
async function readLog(log, body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let chunk = await reader.read();
  log.replaceChildren();
  for (; !chunk.done; chunk = await reader.read()) appendLog(log, chunk.value);
}

// Keyboard shortcuts

/** Moves the focus to the link of a table's next or previous row. @param {1 | -1} step @returns {void} */
function moveThroughRows(step) {
  const links = /** @type {HTMLElement[]} */ ([...main.querySelectorAll("tbody th a")]);
  const at = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[Math.min(Math.max(at + step, 0), links.length - 1)]?.focus();
}

/** @returns {void} */
function addShortcuts() {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "/": () => /** @type {HTMLElement | null} */ (main.querySelector("input[type=search]"))?.focus(),
    "?": () => document.getElementById("shortcuts")?.togglePopover(),
    j: () => moveThroughRows(1),
    k: () => moveThroughRows(-1),
  };
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = previous === "g" && document.querySelector(`.rail [data-key="${CSS.escape(event.key)}"]`);
    const action = section instanceof HTMLElement ? () => section.click() : actions[event.key];
    previous = event.key;
    if (action) {
      event.preventDefault();
      action();
    }
  });
  document.getElementById("show-shortcuts")?.removeAttribute("hidden");
}

// A browser allows only six connections to a server, so a tab that is out of sight gives up its streams.

let streams = new AbortController();

/** @returns {void} */
function startStreams() {
  streams = new AbortController();
  watch();
  const log = document.getElementById("log");
  if (log) followLog(log, streams.signal);
}

document.addEventListener("visibilitychange", () => {
  streams.abort();
  stopWatching();
  if (document.hidden) return;
  startStreams();
  if (main.dataset.watch) refresh();
});
setInterval(() => main.dataset.watch && refresh(), SLOW_REFRESH_MS);

document.documentElement.classList.add("scripted");
addShortcuts();
filterAsTyped();
if (!document.hidden) startStreams();
