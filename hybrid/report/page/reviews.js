// The list of reviews: search, filters, and opinions marked in their text.

const PAGE = 40;
const SIGNS = { positive: "+", negative: "−", neutral: "○" };
// The same Han character is drawn differently in Japanese and in Chinese.
const LANGUAGE_TAGS = new Map([["jpn", "ja"], ["zho", "zh"], ["rus", "ru"], ["ukr", "uk"], ["tat", "tt"]]);
const folded = (text) => text.normalize("NFKC").toLowerCase();
let waiting = [];

function markedText({ text, lang }, opinions) {
  const characters = Array.from(text); // spans count code points, and a string's own indices do not
  const marks = opinions
    .flatMap((o) => [["aspect", o.AspectSpan, o.polarity], ["phrase", o.OpinionSpan, o.polarity]])
    .filter(([, place]) => place);
  // Spans may overlap, so the text is cut at every edge, and each piece takes the marks that cover it.
  const edges = [...new Set([0, characters.length, ...marks.flatMap(([, place]) => place)])].sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, index) => {
    const piece = characters.slice(edges[index], end).join("");
    const covering = marks.filter(([, place]) => place[0] < end && end <= place[1]);
    if (!covering.length) return piece;
    const tones = new Set(covering.map(([, , polarity]) => polarity ?? "neutral"));
    const kinds = new Set(covering.map(([kind]) => kind));
    return element("mark", { class: [...kinds, tones.size > 1 ? "neutral" : [...tones][0]].join(" ") }, piece);
  });
  return element("p", { class: "text", dir: "auto", lang: LANGUAGE_TAGS.get(lang) ?? "" }, ...pieces);
}

function opinionChip(opinion, { aside = false, whole = false } = {}) {
  const terms = [opinion.Aspect, opinion.Opinion].filter(Boolean).map((term) => (term === "NULL" ? "(implicit)" : term));
  const [valence, arousal] = opinion.VA?.split("#") ?? [];
  const rating = valence && (whole ? `${valence}, ${arousal}` : Number(valence).toFixed(1));
  const details = ["Opinion", "Category", "VA", "Confidence"].filter((name) => name in opinion);
  return element(
    "span",
    {
      class: `opinion ${opinion.polarity ?? "neutral"}${aside ? " aside" : ""}`,
      title: details.map((name) => `${name}: ${opinion[name]}`).join("\n"),
    },
    element("b", {}, [SIGNS[opinion.polarity], rating].join(" ")),
    ` ${whole || !opinion.Category || opinion.Aspect === "NULL" ? terms.join(": ") : terms[0]} `,
    opinion.Category && span("", topicName(opinion.topic)),
  );
}

const passes = (level, item) => [...filters.values()].every((filter) => filter[level]?.(item) ?? true);

function reviewItem(review) {
  const wanted = review.opinions.filter((opinion) => passes("opinion", opinion));
  // A bare number says nothing without its column's name.
  const groups = review.groups.slice(0, 3).map((name, at) => (isNaN(name) ? name : `${contents.columns[at].name} ${name}`));
  const source = span("small", [review.id, ...groups].join(" · "));
  const chips = review.opinions.map((opinion) => opinionChip(opinion, { aside: !wanted.includes(opinion) }));
  return element(
    "li",
    {},
    element("div", { class: "review" }, markedText(review, wanted), source),
    chips.length > 0 && element("div", { class: "opinions" }, ...chips),
    review.error && element("p", { class: "error" }, `${review.status}: ${review.error}`),
  );
}

function showMore() {
  find("#reviews ol").append(...waiting.splice(0, PAGE).map(reviewItem));
  find("#more").hidden = !waiting.length;
}

function showReviews() {
  find("#reviews .rows").scrollTop = 0;
  const words = folded(find("#search").value).split(/\s+/).filter(Boolean);
  const byOpinion = [...filters.values()].some((filter) => filter.opinion);
  const says = (review, word) =>
    (review.folded ??= folded([review.id, review.text, ...review.groups].join("\n"))).includes(word);
  waiting = contents.reviews.filter(
    (review) =>
      passes("review", review) &&
      (!byOpinion || review.opinions.some((opinion) => passes("opinion", opinion))) &&
      words.every((word) => says(review, word)),
  );

  const held = contents.reviews.length;
  const sampled = held < contents.rows ? `, a random sample of all ${count(contents.rows)}` : "";
  const matching = words.length || filters.size ? `${count(waiting.length)} of ` : "";
  find("#found").textContent = `${matching}${count(held)} in this page${sampled}`;
  find("#filters").replaceChildren(
    ...[...filters].map(([slot, filter]) => {
      const button = element("button", { class: "pill", title: "Remove this filter" }, `${filter.label} ×`);
      button.addEventListener("click", () => toggle(slot, filter));
      return button;
    }),
  );
  find("#reviews ol").replaceChildren();
  showMore();
}
