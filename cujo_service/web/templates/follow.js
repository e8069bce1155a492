// Keeps `[data-live]` current, and says so when it cannot. A page that comes back without one has settled.
const notices = document.querySelectorAll("[data-notice]");

function tell(trouble) {
  for (const notice of notices) notice.hidden = notice.dataset.notice !== trouble;
}

// Replaces a part of the page, and gives the focus to what stands for the link that had it.
function replace(shown, fresh) {
  const place = [...shown.querySelectorAll("a")].indexOf(document.activeElement);
  const { id, href } = document.activeElement;
  shown.replaceWith(fresh);
  if (place < 0) return;
  const links = [...fresh.querySelectorAll("a")];
  const same = links.find((link) => (id ? link.id === id : link.href === href));
  (same ?? links[place] ?? links.at(-1))?.focus({ preventScroll: true });
}

async function follow() {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (!answer.ok) return tell({ 401: "signed-out", 404: "gone" }[answer.status] ?? "unreachable");
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("[data-live]") ?? page.querySelector("main");
  const shown = document.querySelector("[data-live]");
  tell("");
  document.title = page.title;
  if (!fresh.isEqualNode(shown)) replace(shown, fresh);
}

function later() {
  if (!document.querySelector("[data-live]")) return;
  setTimeout(() => (document.hidden ? later() : follow().catch(() => tell("unreachable")).then(later)), 2000);
}

later();

// On going back, a browser restores what was typed into the filter, which is not what this list was made with.
addEventListener("pageshow", () => document.querySelector(".filters")?.reset());
