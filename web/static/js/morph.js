// The server answers every edit with the whole page body. Morphing it in place keeps focus, scroll positions,
// open folds, and whatever was typed while the answer was on its way.

const unsent = new WeakSet();
let sent = null;

document.addEventListener("input", (event) => unsent.add(event.target));
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.target.id !== "main") return;
  sent = (detail.verb === "post" && detail.elt.closest("form")) || detail.elt;
  for (const control of sent.elements ?? [sent]) unsent.delete(control);
});

const callbacks = {
  beforeNodeMorphed(old, next) {
    if (!(old instanceof Element)) return true;
    // Most of a page stays the same. Only the controls just sent may hold something that their markup does not show.
    if (!old.contains(sent) && !sent?.contains(old) && old.isEqualNode(next)) return false;
    // An element with data-keep fetches its own content.
    return !(unsent.has(old) && old.id === next.id) && !old.matches("dialog[open], [data-keep]");
  },
  beforeAttributeUpdated(name, element) {
    if (name === "open") return false;
    // The server never sends a secret back, so the browser has the only copy.
    return !(name === "value" && element.hasAttribute("data-secret"));
  },
};

// focusTrail lists the ids of the focused element and its ancestors, nearest first.
function focusTrail() {
  const ids = [];
  for (let element = document.activeElement; element; element = element.parentElement) {
    if (element.id) ids.push(element.id);
    if (element.dataset.opener) ids.push(element.dataset.opener);
  }
  return ids;
}

function restoreFocus(trail) {
  if (document.activeElement !== document.body) return;
  const survivor = trail.map((id) => document.getElementById(id)).find(Boolean);
  if (!survivor) return;
  if (survivor.tabIndex < 0) survivor.tabIndex = -1;
  survivor.focus({ preventScroll: true });
}

function enter(editor) {
  editor.querySelector("[data-focus]")?.focus({ preventScroll: true });
  (editor.closest(".column") ?? editor).scrollIntoView({ block: "nearest" });
}

function showCurrentColumn() {
  document.querySelector(".grid th.current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// An address can ask for an open editor too.
document.querySelectorAll(".editor").forEach(enter);
showCurrentColumn();

htmx.defineExtension("morph", {
  isInlineSwap: () => false,
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    const trail = focusTrail();
    const editorBefore = target.querySelector(".editor")?.id;
    Idiomorph.morph(target, [...fragment.children], { morphStyle: "innerHTML", callbacks });
    const editor = target.querySelector(".editor");
    if (editor && editor.id !== editorBefore) enter(editor);
    restoreFocus(trail);
    showCurrentColumn();
    return [...target.children];
  },
});
