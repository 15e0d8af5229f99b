// Text is always set as text, never as markup: callsigns and notes come from outside.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Only on change, or a screen reader would repeat it. */
export function setText(node, text) {
  if (node.textContent !== `${text}`) node.textContent = text;
}

/** Gives each item its own lasting child of the list, so that the focus stays put while the list changes. */
export function showItems(list, items, { key, create, update }) {
  const focused = document.activeElement;
  d3.select(list).selectChildren().data(items, key).join((enter) => enter.append(create)).each(function (item) {
    update(this, item);
  });
  if (list.contains(focused) && document.activeElement !== focused) focused.focus({ preventScroll: true });
}

/** Whether a key that is pressed there belongs to what has the focus. */
export const takesKeys = (target) => target.matches("input:not([type=range], [type=checkbox]), select, textarea");
