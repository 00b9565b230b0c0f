// Runs in the page under test.

// look names each kind of element that shows, or none while a request is under way.
function look() {
  const parts = new Set();
  if (document.readyState === "complete" && !document.querySelector('.busy, .htmx-request, [aria-busy="true"]')) {
    for (const e of document.querySelectorAll("body *:not(svg, svg *)")) {
      if (e.checkVisibility()) parts.add([e.localName, e.className, e.role, e.type, e.ariaInvalid].join("|"));
    }
  }
  return { url: location.href, parts: [...parts].sort() };
}

async function violations(theme, options) {
  document.documentElement.dataset.theme = theme;
  const results = await axe.run({ resultTypes: ["violations"], preload: false, ...options });
  return results.violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${location.pathname}, ${theme}: ${id} at ${node.html.slice(0, 200)}\n${node.failureSummary}`));
}

// check judges the page if it is still the one that look saw.
async function check(seen) {
  if (JSON.stringify(look()) !== JSON.stringify(seen)) return { steady: false };
  let steady = true;
  const changes = new MutationObserver(() => (steady = false));
  changes.observe(document.body, { subtree: true, childList: true, attributes: true });
  // A poll that is held back asks again at its next turn.
  const holdPolls = (event) => event.target.matches("[data-poll]") && event.preventDefault();
  document.addEventListener("htmx:beforeRequest", holdPolls);
  const theme = document.documentElement.dataset.theme ?? "";
  try {
    // Only the colours differ in the dark.
    const found = [...(await violations("light")), ...(await violations("dark", { runOnly: ["color-contrast", "link-in-text-block"] }))];
    return { steady, violations: found };
  } finally {
    changes.disconnect();
    document.removeEventListener("htmx:beforeRequest", holdPolls);
    document.documentElement.dataset.theme = theme;
  }
}
