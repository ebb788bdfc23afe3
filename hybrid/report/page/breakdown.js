// The figures for each value of a column. Two cards stand together, so that months and products both show.

function groupRows(index) {
  const column = contents.columns[index];
  const full = largest(column.groups);
  return column.groups.map((group) => {
    const button = row(
      clipped("name", group.name),
      span("number", count(group.rows)),
      polarityBar(group, contents.polar ? group.opinions : full),
      valenceBadge(group),
      clipped("small", topicName(group.complaint ?? "")),
    );
    return filtering(button, `column ${index}`, {
      label: `${column.name}: ${group.name}`,
      review: (review) => review.groups[index] === group.name,
    });
  });
}

function breakdownCard(_, index) {
  const options = contents.columns.map((column) => element("option", {}, column.name));
  const select = element("select", { "aria-label": "The column to break down by" }, ...options);
  const rows = element("div", { class: "rows" }, ...groupRows(index));
  select.selectedIndex = index;
  select.addEventListener("change", () => rows.replaceChildren(...groupRows(select.selectedIndex)));
  const titles = [
    span("", ""),
    span("number", "Reviews"),
    span("", "Opinions"),
    span("", rated && "Valence"),
    span("", contents.polar && "Main complaint"),
  ];
  return element(
    "section",
    { class: "card" },
    element("div", { class: "head" }, element("h2", {}, "Breakdown by"), select),
    element("div", { class: "columns" }, ...titles),
    rows,
  );
}

function showBreakdown() {
  find("#breakdown").append(...contents.columns.slice(0, 2).map(breakdownCard));
}
