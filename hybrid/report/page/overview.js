// The figures over all rows: the headline, categories, praise and complaints.

const rated = contents.total.valence !== null;
const largest = (entries) => Math.max(...entries.map((entry) => entry.opinions));

function showHeadline() {
  const { opinions, positive, negative, valence } = contents.total;
  filled(find("#headline"), {}, [
    figure("reviews", count(contents.rows)),
    figure("opinions", count(opinions)),
    contents.polar && figure("positive", percent(positive, opinions), "positive"),
    contents.polar && figure("negative", percent(negative, opinions), "negative"),
    rated && figure("mean valence, 1 to 9", valence.toFixed(1)),
  ]);
  const meanings = {
    ok: "Read, with opinions",
    empty: "Read, with no opinion",
    partial: "A voter or a part of the text failed",
    failed: "Not read",
  };
  for (const [status, title] of Object.entries(meanings)) {
    const rows = contents.statuses[status] ?? 0;
    const button = element("button", { class: "pill", title }, `${count(rows)} ${status}`);
    button.disabled = !rows;
    const filter = { label: `Status: ${status}`, review: (review) => review.status === status };
    find("#statuses").append(filtering(button, "status", filter));
  }
}

function showTopics() {
  find("#topics h2").append(contents.categorised ? "Categories" : "Aspects");
  if (contents.polar) find("#topics .legend").append(...["negative", "neutral", "positive"].map((t) => span(t, t)));
  find("#topics .columns").append(span(""), span(""), span("number", "Opinions"), span("", rated && "Valence"));
  const full = largest(contents.topics);
  for (const topic of contents.topics) {
    const name = topicName(topic.name);
    const cells = [clipped("name", name), polarityBar(topic, full), span("number", count(topic.opinions))];
    const filter = { label: name, opinion: (opinion) => opinion.topic === topic.name };
    find("#topics .rows").append(filtering(row(...cells, valenceBadge(topic)), "subject", filter));
  }
}

function termList(title, terms, polarity) {
  const tone = polarity ?? "neutral";
  const full = largest([...contents.praise, ...contents.complaints, ...contents.unrated]);
  const rows = terms.map((term) => {
    const button = row(
      clipped("name", term.name),
      span("number", count(term.opinions)),
      clipped("small", term.phrases.join(", ")),
      bar({ [tone]: term.opinions }, full),
    );
    return filtering(button, "subject", {
      label: `${title}: ${term.name}`,
      opinion: (opinion) => opinion.term === term.name && opinion.polarity === polarity,
    });
  });
  return element(
    "div",
    { class: tone },
    element("div", { class: "head" }, element("h2", {}, title)),
    element("div", { class: "rows" }, ...rows, !rows.length && span("small", "None.")),
  );
}

function showTerms() {
  const lists = contents.polar
    ? [termList("Praise", contents.praise, "positive"), termList("Complaints", contents.complaints, "negative")]
    : [termList("What is said", contents.unrated)];
  find("#terms").append(...lists);
}
