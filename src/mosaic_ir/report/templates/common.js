// The scripts of this folder form one module. Names and notes come from users, so they only ever become text nodes.
const $ = (id) => document.getElementById(id);
const frames = JSON.parse($("frames").textContent);
const setup = JSON.parse($("setup").textContent);
const frameNamed = new Map(frames.map((frame) => [frame.name, frame]));
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// What the address says: the frame that is shown, the layer (a caption, or a place between two), the chosen finding.
let current = frames[0], layer = null, chosen = null;

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function addressOf(frame, finding = null, shown = layer) {
  const parts = Object.entries({ frame: frame.name, layer: shown, finding }).filter(([, value]) => value !== null);
  return `#${new URLSearchParams(parts)}`;
}
