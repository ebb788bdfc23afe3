// The valence-arousal plane: a dot for each cell that holds opinions, its area in step with their number.

function showPlane() {
  const svg = find("#plane svg");
  const shape = (tag, attributes, ...children) =>
    filled(document.createElementNS(svg.namespaceURI, tag), attributes, children);
  const x = (valence) => 34 + (valence - 1) * 34.5;
  const y = (arousal) => 272 - (arousal - 1) * 33;

  for (let step = 1; step <= 9; step++) {
    const kind = step === 5 ? "middle" : "";
    svg.append(
      shape("line", { class: kind, x1: x(step), x2: x(step), y1: y(1), y2: y(9) }),
      shape("line", { class: kind, x1: x(1), x2: x(9), y1: y(step), y2: y(step) }),
      shape("text", { x: x(step), y: y(1) + 14 }, `${step}`),
      shape("text", { x: x(1) - 9, y: y(step) + 4 }, `${step}`),
    );
  }
  svg.append(
    shape("text", { x: x(5), y: 302 }, "negative  ←  valence  →  positive"),
    shape("text", { transform: `translate(10 ${y(5)}) rotate(-90)` }, "calm  ←  arousal  →  excited"),
  );
  const moods = [["angry", 4.2, 8.6], ["delighted", 6, 8.6], ["let down", 4.1, 1.2], ["content", 5.9, 1.2]];
  for (const [mood, valence, arousal] of moods) {
    svg.append(shape("text", { class: "mood", x: x(valence), y: y(arousal) }, mood));
  }

  const full = largest(contents.plane);
  for (const { cell, opinions, valence } of contents.plane) {
    const label = `Valence ${cell[0]}, arousal ${cell[1]}`;
    const radius = Math.max(1.5, 7.5 * Math.sqrt(opinions / full));
    const dot = shape(
      "circle",
      { class: toneOf(valence), cx: x(cell[0]), cy: y(cell[1]), r: radius },
      shape("title", {}, `${label}: ${counted(opinions, "opinion")}`),
    );
    svg.append(filtering(dot, "subject", { label, opinion: (opinion) => `${opinion.cell}` === `${cell}` }));
  }
}
