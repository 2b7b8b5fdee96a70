// Keeps a page up to date by fetching it again and swapping in the parts marked `data-live`.
// Everything else works without this file.

const toggle = document.getElementById("live");
const LABELS = { on: "Live", off: "Updates paused", lost: "Out of date, retrying" };

function show(state) {
  toggle.dataset.state = state;
  toggle.textContent = LABELS[state];
  toggle.title = state === "off" ? "Resume updates" : "Pause updates";
}

// Replaces a part, unless text in it is selected, and gives the focus back to what had it.
function swap(part, fresh) {
  const selection = getSelection();
  if (part.isEqualNode(fresh) || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  part.replaceWith(fresh);
  if (!focused) return;
  const name = (it) => it.id || it.getAttribute("href") || it.textContent;
  const twin = [...fresh.querySelectorAll(focused.tagName)].find((it) => name(it) === name(focused));
  twin?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(toggle.dataset.source, { signal: AbortSignal.timeout(20_000) });
  // The sign-in has ended, or the group has gone. The server's page says which.
  if (response.redirected || response.status === 404) return location.assign(response.url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (toggle.dataset.state === "off") return;
  // A part with a `data-shape` holds inputs, so it is replaced only when its shape has changed.
  for (const part of document.querySelectorAll("[data-shape], [data-live]")) {
    const fresh = part.isConnected && page.getElementById(part.id);
    if (fresh && ("live" in part.dataset || part.dataset.shape !== fresh.dataset.shape)) swap(part, fresh);
  }
  show("on");
}

async function tick() {
  if (toggle.dataset.state !== "off" && !document.hidden) {
    await refresh().catch(() => toggle.dataset.state === "off" || show("lost"));
  }
  setTimeout(tick, toggle.dataset.seconds * 1000);
}

if (toggle) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => show(toggle.dataset.state === "off" ? "on" : "off"));
  show("on");
  setTimeout(tick, toggle.dataset.seconds * 1000);
}
