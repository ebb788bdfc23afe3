"use strict";
// What every part of the page shares. Strings enter the page as text nodes or attribute values, never as HTML.

const contents = JSON.parse(document.getElementById("contents").textContent);
const find = (selector) => document.querySelector(selector);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const span = (kind, text) => element("span", { class: kind }, text);
const clipped = (kind, text) => element("span", { class: kind, title: text }, text);
const figure = (name, value, tone = "") =>
  element("div", { class: tone }, element("dt", {}, name), element("dd", {}, value));

function topicName(topic) {
  if (!contents.categorised) return topic;
  const words = topic.toLowerCase().replaceAll("_", " ").replaceAll("#", " · ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

const toneOf = (valence) => (valence < contents.bands[0] ? "negative" : valence > contents.bands[1] ? "positive" : "neutral");
const valenceBadge = ({ valence }) =>
  valence === null ? span("", "") : span(`valence ${toneOf(Number(valence.toFixed(1)))}`, valence.toFixed(1));

function bar(parts, full) {
  const pieces = Object.entries(parts).filter(([, size]) => size).map(([tone, size]) => {
    const piece = element("i", { class: tone, title: count(size) });
    piece.style.width = `${(100 * size) / full}%`;
    return piece;
  });
  return element("span", { class: "bar" }, ...pieces);
}

function polarityBar({ opinions, positive, negative }, full) {
  const parts = { negative, neutral: opinions - positive - negative, positive };
  const label = Object.entries(parts).map(([tone, size]) => `${count(size)} ${tone}`).join(", ");
  return filled(bar(parts, full), contents.polar ? { role: "img", "aria-label": label } : {}, []);
}

// The filters in force, one to a slot. Each has a label, and a test of a review or of an opinion.
const filters = new Map();

function toggle(slot, filter) {
  if (filters.get(slot)?.label === filter.label) filters.delete(slot);
  else filters.set(slot, filter);
  for (const node of document.querySelectorAll("[data-slot]")) showPressed(node);
  showReviews();
  find("#reviews .head").scrollIntoView({ block: "nearest" });
}

function showPressed(node) {
  node.setAttribute("aria-pressed", filters.get(node.dataset.slot)?.label === node.dataset.label);
}

function filtering(node, slot, filter) {
  Object.assign(node.dataset, { slot, label: filter.label });
  node.addEventListener("click", () => toggle(slot, filter));
  showPressed(node);
  return node;
}

const row = (...cells) => element("button", { class: "row" }, ...cells);
