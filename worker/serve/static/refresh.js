// Keeps the dashboard up to date: fetches the page again, and swaps the parts marked data-live.

const EVERY_MS = 2000;
const TIMEOUT_MS = 8000;
const offline = document.getElementById("offline");
let heardAt = Date.now();
let turn = 0;

async function refresh() {
  const mine = ++turn;
  let page;
  try {
    // By its parts, as fetch refuses an address with a password in it.
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    page = new DOMParser().parseFromString(await reply.text(), "text/html");
  } catch {
    // Told below.
  }
  if (mine !== turn) return;
  const heard = Boolean(page?.querySelector("[data-live]"));
  if (heard) {
    heardAt = Date.now();
    for (const part of document.querySelectorAll("[data-live]")) swap(part, page.getElementById(part.id));
    document.title = page.title;
    document.dispatchEvent(new Event("refreshed"));
  } else {
    document.title = "No connection · starcast";
    offline.textContent = `The server does not answer. These figures are from ${new Date(heardAt).toLocaleTimeString()}.`;
  }
  offline.hidden = heard;
  document.body.classList.toggle("offline", !heard);
  setTimeout(() => mine === turn && refresh(), EVERY_MS);
}

function swap(part, next) {
  // A list stays still while its text is selected. The worker's health never does.
  const selection = getSelection();
  const held = part.dataset.live === "text" && !selection.isCollapsed && part.contains(selection.anchorNode);
  if (held || part.innerHTML === next.innerHTML) return;
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const scrolled = [...part.querySelectorAll("figure")].map((figure) => figure.scrollLeft);
  part.replaceChildren(...next.childNodes);
  part.querySelectorAll("figure").forEach((figure, at) => (figure.scrollLeft = scrolled[at] ?? 0));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".spans a");
  if (!link) return;
  event.preventDefault();
  history.replaceState(null, "", link.search);
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setTimeout(refresh, EVERY_MS);
