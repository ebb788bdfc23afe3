// The scores against the gold, and examples of each kind of error.

function exampleItem(example) {
  const side = (name, opinion) =>
    opinion && element("div", { class: "opinions" }, span("small", name), opinionChip(opinion, { whole: true }));
  return element(
    "li",
    {},
    element("div", { class: "review" }, markedText(example, [example.predicted ?? example.gold]), span("small", example.id)),
    side("Predicted", example.predicted),
    side("Gold", example.gold),
  );
}

function showGold({ task, scores, notes, kinds }) {
  find("#kinds h2").append(`Against the gold, task ${task}`);
  find("#kinds .figures").append(
    ...Object.entries(scores).map(([name, value]) => figure(name, value?.toFixed(4) ?? "undefined")),
  );
  const full = Math.max(...kinds.map((kind) => kind.count));
  const rows = kinds.map((kind, index) => {
    const size = bar({ [index ? "negative" : "positive"]: kind.count }, full);
    const button = row(span("name", kind.name), size, span("number", count(kind.count)));
    button.addEventListener("click", () => {
      for (const other of rows) other.setAttribute("aria-pressed", other === button);
      const shown = kind.examples.length < kind.count ? ` The first ${kind.examples.length} are shown.` : "";
      find("#examples h2").textContent = kind.name;
      find("#examples .head p").textContent = kind.meaning + shown;
      find("#examples ol").replaceChildren(...kind.examples.map(exampleItem));
    });
    return button;
  });
  find("#kinds .rows").append(...rows);
  find("#kinds").append(...notes.map((note) => element("p", { class: "error" }, note)));
  rows[Math.max(0, kinds.findIndex((kind, index) => index && kind.count))].click();
}
