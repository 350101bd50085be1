// @ts-check
// Follows the log on an allocation's page, and never moves it under a visitor who has scrolled up to read.
export {};

const RETRY_MS = 3000;
const MAX_LOG_CHARS = 512 * 1024;
const NEAR_END_PX = 24;

/**
 * @param {HTMLElement} log
 * @returns {boolean}
 */
function isAtEnd(log) {
  return log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
}

/**
 * @param {string} text
 * @returns {void}
 */
function showStatus(text) {
  document.getElementById("log-status")?.replaceChildren(text);
}

/**
 * Waits until the visitor has no place in the log to lose. It never ends once the signal is aborted.
 * @param {HTMLElement} log
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function untilAtEnd(log, signal) {
  if (!isAtEnd(log)) showStatus("Paused while you read. Scroll to the end to follow it again.");
  while (!isAtEnd(log)) await new Promise((resolve) => log.addEventListener("scroll", resolve, { once: true, signal }));
}

/**
 * Shows a log's tail and all that follows, until its task has ended for good or the signal says to stop.
 * @param {HTMLElement} log
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function followLog(log, signal) {
  while (!signal.aborted && log.isConnected) {
    await untilAtEnd(log, signal);
    try {
      const response = await fetch(log.dataset.follow ?? "", { signal, redirect: "error" });
      if (response.status === 403) return showStatus("You may no longer read this log.");
      if (!response.ok || !response.body) showStatus(await response.text());
      else if (await readLog(log, response.body)) return showStatus("The task has ended.");
      else continue;
    } catch {
      if (!signal.aborted) showStatus("The connection was lost. Trying again…");
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Replaces what is shown with a stream, which begins with the tail.
 * @param {HTMLElement} log
 * @param {ReadableStream<BufferSource>} body
 * @returns {Promise<boolean>} false if it gave up before the end, as it would have had to drop what is being read
 */
async function readLog(log, body) {
  showStatus("Following. New output appears here.");
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const content = new Text();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const following = isAtEnd(log);
    const overflows = content.length > MAX_LOG_CHARS;
    if (overflows && !following) return reader.cancel().then(() => false);
    if (overflows) content.deleteData(0, content.length - MAX_LOG_CHARS / 2);
    content.appendData(chunk.value);
    if (!content.isConnected) log.replaceChildren(content);
    if (following) log.scrollTop = log.scrollHeight;
  }
  return true;
}

/**
 * A browser allows only six connections to a server, so a tab that is out of sight gives up its stream.
 * @param {HTMLElement} log
 * @returns {void}
 */
function followWhileVisible(log) {
  const stream = new AbortController();
  if (!document.hidden) followLog(log, stream.signal);
  const restart = () => {
    stream.abort();
    followWhileVisible(log);
  };
  document.addEventListener("visibilitychange", restart, { once: true });
}

const log = document.getElementById("log");
if (log) {
  log.scrollTop = log.scrollHeight;
  followWhileVisible(log);
}
