// Draws the parts that this file's task and columns have something to show in.

function part(selector, wanted, show) {
  find(selector).hidden = !wanted;
  if (wanted) show?.();
}

const widest = count(Math.max(contents.rows, contents.total.opinions));
find("main").style.setProperty("--count", `max(52px, ${widest.length}ch)`);

showHeadline();
part("#nothing", !contents.total.opinions);
part("#overview", contents.total.opinions, () => {
  showTopics();
  showTerms();
});
part("#plane", contents.plane.length, showPlane);
part("#breakdown", contents.columns.length, showBreakdown);
part("#gold", contents.gold, () => showGold(contents.gold));
showReviews();
find("#search").addEventListener("input", showReviews);
find("#more").addEventListener("click", showMore);

find("footer").append(
  `The figures cover all ${counted(contents.rows, "row")}. `,
  `Search and filters look through the ${counted(contents.reviews.length, "review")} that this page holds. `,
  contents.exact ? "" : "Rare terms were set aside along the way to save memory, so a term's count can be low. ",
  "Click a category, term, dot, group or status to read its reviews.",
);
