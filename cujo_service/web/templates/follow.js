// Keeps `[data-live]` current. A page that comes back without one has settled, and is loaded as it is.
async function follow() {
  const shown = document.querySelector("[data-live]");
  const answer = await fetch(location.href);
  if (!answer.ok) return;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("[data-live]");
  if (!fresh) location.reload();
  else if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
}

function later() {
  setTimeout(() => (document.hidden ? later() : follow().then(later, later)), 2000);
}

later();
