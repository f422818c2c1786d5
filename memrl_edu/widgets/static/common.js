// Shared by every widget. display.py puts PALETTE and COLOURS before this file, and a widget's own files after it.

const DASHES = ["none", "7 4", "8 3 2 3", "2 3", "10 2 2 2 2 2", "14 5"];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const look = (index) => ({ stroke: COLOURS[index % COLOURS.length], "stroke-dasharray": DASHES[index % DASHES.length] });
const points = (pairs) => pairs.map((pair) => pair.join(",")).join(" ");

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// Text only ever enters the page here, as text.
function adopt(parent, element, attributes = {}, text = "") {
  element.textContent = text;
  return parent.appendChild(set(element, attributes));
}

const html = (parent, tag, ...rest) => adopt(parent, document.createElement(tag), ...rest);
const svg = (parent, tag, ...rest) => adopt(parent, document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

// Call `show` now, and whenever a trait changes.
function follow(model, trait, show) {
  model.on(`change:${trait}`, () => show(model.get(trait)));
  show(model.get(trait));
}
