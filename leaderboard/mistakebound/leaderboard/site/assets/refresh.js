// Polls the page and replaces its [data-live] regions. An unchanged page returns 304.
"use strict";

function replaceRegion(region, updated) {
  const listFocusable = () => [...region.querySelectorAll("a, [tabindex]")];
  const focused = region.contains(document.activeElement) && document.activeElement;
  const focusIndex = listFocusable().indexOf(focused);
  const scrollOffsets = [...region.querySelectorAll(".scroll")].map((node) => [node.scrollLeft, node.scrollTop]);
  region.className = updated.className;
  region.replaceChildren(...updated.childNodes);
  region.querySelectorAll(".scroll").forEach((node, index) => node.scrollTo(...(scrollOffsets[index] ?? [0, 0])));
  if (!focused) return;
  const matchingLinks = listFocusable().filter((node) => node.href === focused.href);
  (matchingLinks.length === 1 ? matchingLinks[0] : listFocusable()[focusIndex])?.focus({ preventScroll: true });
}

async function pollPage() {
  let lastEtag = null;
  while (document.querySelector("[data-live]")) {
    await sleep(2);
    if (document.hidden) continue;
    const response = await fetch(location.href).catch(() => null);
    getById("offline-notice").hidden = Boolean(response && response.status < 500);
    if (!response?.ok || response.headers.get("etag") === lastEtag) continue;
    lastEtag = response.headers.get("etag");
    const page = new DOMParser().parseFromString(await response.text().catch(() => ""), "text/html");
    for (const updated of page.querySelectorAll("[data-live]")) {
      const region = getById(updated.id);
      if (region && region.innerHTML !== updated.innerHTML) replaceRegion(region, updated);
    }
  }
}

pollPage();
