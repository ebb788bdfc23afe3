// A review reaches the page only as textContent, never as markup.

const byId = (id) => document.getElementById(id);
let system = null;

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS(byId("plane").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Colours a node by its opinions, and ties it to their other nodes for hovering.
function tied(node, opinions) {
  node.classList.add(opinions[0].Polarity ?? "neutral");
  node.dataset.opinions = opinions.map((opinion) => opinion.number).join(" ");
  return node;
}

function marked(text, opinions) {
  const characters = Array.from(text); // spans count code points, and JavaScript's strings do not
  const ends = opinions.flatMap((opinion) => [...(opinion.AspectSpan ?? []), ...(opinion.OpinionSpan ?? [])]);
  const cuts = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const piece = characters.slice(start, end).join("");
    const covering = (name) => opinions.filter((o) => o[name] && o[name][0] <= start && end <= o[name][1]);
    const [aspects, phrases] = [covering("AspectSpan"), covering("OpinionSpan")];
    if (!aspects.length && !phrases.length) return piece;
    const mark = tied(element("mark", piece), [...aspects, ...phrases]);
    mark.classList.toggle("aspect", aspects.length > 0);
    mark.classList.toggle("opinion", phrases.length > 0);
    return mark;
  });
}

function row(opinion) {
  const terms = [opinion.Aspect, opinion.Opinion].map((term) => (term === "NULL" ? "(implicit)" : term));
  const [valence, arousal] = opinion.VA?.split("#") ?? [];
  const cells = [...terms, opinion.Category, opinion.Polarity, valence, arousal, opinion.Confidence?.toFixed(2)];
  const node = element("tr");
  node.append(...[opinion.number, ...cells].map((cell) => element("td", cell ?? "")));
  return tied(node, [opinion]);
}

function point(opinion) {
  const [valence, arousal] = opinion.VA.split("#").map(Number);
  const node = shape("g", { transform: `translate(${valence} ${(9 - arousal).toFixed(2)})` });
  node.append(shape("circle", { r: 0.32 }), shape("text", {}, opinion.number));
  return tied(node, [opinion]);
}

function say(message, problem = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("problem", problem);
}

function show(record) {
  const listed = Object.values(record).find(Array.isArray); // its name depends on the task
  const opinions = listed.map((opinion, index) => ({ ...opinion, number: index + 1 }));
  // The language picks the Chinese or the Japanese form of a shared character.
  byId("marked").lang = byId("opinions").lang = { jpn: "ja", zho: "zh" }[record.Lang] ?? "";
  byId("marked").replaceChildren(...marked(record.Text, opinions));
  byId("opinions").replaceChildren(...opinions.map(row));
  byId("points").replaceChildren(...opinions.filter((opinion) => opinion.VA).map(point));
  byId("result").hidden = record.Status === "failed";
  const count = `${opinions.length || "No"} opinion${opinions.length === 1 ? "" : "s"}`;
  const summary = [count, record.Lang, record.Domain].filter(Boolean).join(" · ");
  const trouble = { partial: `${summary}. Only partly read`, failed: "Not read" }[record.Status];
  say(trouble ? `${trouble}: ${record.Error}` : summary, Boolean(trouble));
}

async function call(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (byId("key").value) headers.Authorization = `Bearer ${byId("key").value}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  if (response.status === 401) {
    byId("key-field").hidden = false;
    throw new Error("Enter this server's API key.");
  }
  const content = await response.json();
  if (!response.ok) throw new Error(content.detail);
  return content;
}

async function introduce() {
  system = await call("v1/system");
  for (const [id, names] of [["lang", system.languages], ["domain", system.domains]]) {
    byId(id).replaceChildren(byId(id).options[0], ...names.map((name) => element("option", name)));
  }
  byId("aspects-field").hidden = system.default_task !== "1";
  byId("terms").hidden = !system.research_only;
}

async function read() {
  byId("read").disabled = byId("result").hidden = true;
  say("Reading…");
  if (!system) await introduce();
  const text = { Text: byId("text").value, Lang: byId("lang").value || null, Domain: byId("domain").value || null };
  if (system.default_task === "1") {
    text.Aspect = byId("aspects").value.split(/[,，、]/).map((aspect) => aspect.trim()).filter(Boolean);
  }
  show((await call("v1/predict", { texts: [text] })).results[0]);
}

const complain = (error) => say(error.message, true);

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  read().catch(complain).finally(() => (byId("read").disabled = false));
});

byId("result").addEventListener("pointerover", (event) => {
  const numbers = (node) => node?.dataset.opinions.split(" ") ?? [];
  const chosen = numbers(event.target.closest("[data-opinions]"));
  for (const node of document.querySelectorAll("[data-opinions]")) {
    node.classList.toggle("chosen", numbers(node).some((number) => chosen.includes(number)));
  }
});

introduce().catch(complain);
