// @ts-check
// The controls that every page has: keyboard shortcuts, and the choice of theme.
export {};

/**
 * Moves the focus to the link of a table's next or previous row.
 * @param {1 | -1} step
 * @returns {void}
 */
function moveThroughRows(step) {
  const links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("tbody th a")]);
  const at = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[Math.min(Math.max(at + step, 0), links.length - 1)]?.focus();
}

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = {
  "/": () => /** @type {HTMLElement | null} */ (document.querySelector("input[type=search]"))?.focus(),
  "?": () => document.getElementById("shortcuts")?.togglePopover(),
  j: () => moveThroughRows(1),
  k: () => moveThroughRows(-1),
};

/**
 * @param {KeyboardEvent} event
 * @param {string} previous the key before it
 * @returns {(() => void) | undefined} what it is a shortcut for
 */
function shortcutOf({ target, key, ctrlKey, metaKey, altKey, isComposing }, previous) {
  if (!(target instanceof Element) || ctrlKey || metaKey || altKey || isComposing) return undefined;
  if (key === "ArrowDown" && target.matches("input[type=search]")) return shortcuts.j;
  if (target.closest("input, textarea, select")) return undefined;
  const section = previous === "g" && document.querySelector(`.rail [data-key="${CSS.escape(key)}"]`);
  return section instanceof HTMLElement ? () => section.click() : shortcuts[key];
}

/** @returns {void} */
function addShortcuts() {
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const action = shortcutOf(event, previous);
    previous = event.key;
    if (action) {
      event.preventDefault();
      action();
    }
  });
  document.getElementById("show-shortcuts")?.removeAttribute("hidden");
}

/**
 * Changes the theme without leaving the page, which may hold a job that is half written.
 * @param {SubmitEvent} event
 * @returns {void}
 */
function changeTheme(event) {
  const chosen = event.submitter;
  if (!(chosen instanceof HTMLButtonElement) || !chosen.form?.matches(".themes")) return;
  event.preventDefault();
  document.documentElement.dataset.theme = chosen.value;
  for (const button of chosen.form.elements) button.ariaPressed = String(button === chosen);
  const body = new URLSearchParams({ theme: chosen.value });
  fetch(chosen.form.action, { method: "POST", body, redirect: "manual", keepalive: true });
}

addShortcuts();
document.addEventListener("submit", changeTheme);
