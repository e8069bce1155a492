// Keeps `[data-live]` current, and says so when it cannot. A page that comes back without one has settled.
const notices = document.querySelectorAll("[data-notice]");

function tell(trouble) {
  for (const notice of notices) notice.hidden = notice.dataset.notice !== trouble;
}

async function follow() {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (!answer.ok) return tell({ 401: "signed-out", 404: "gone" }[answer.status] ?? "unreachable");
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("[data-live]");
  const shown = document.querySelector("[data-live]");
  tell("");
  if (!fresh) location.reload();
  else if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
}

function later() {
  setTimeout(() => (document.hidden ? later() : follow().catch(() => tell("unreachable")).then(later)), 2000);
}

later();

// On going back, a browser restores what was typed into the filter, which is not what this list was made with.
addEventListener("pageshow", () => document.querySelector(".filters")?.reset());
