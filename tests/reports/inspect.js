// Runs in the test's own page, around the reports. It records what each frame shows, and what is wrong with it.
const overlap = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;

function drawingFaults(svg) {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((each) => [each.textContent, each.getBoundingClientRect()]);
  return labels.flatMap(([text, box], place) => [
    ...(box.left < frame.left - 1 || box.right > frame.right + 1 ? [`cut off: ${text}`] : []),
    ...(box.top < frame.top - 3 || box.bottom > frame.bottom + 3 ? [`cut off: ${text}`] : []),
    ...(Math.min(box.width, box.height) < 3 || Math.max(box.width, box.height) < 9 ? [`too small: ${text}`] : []),
    ...labels.slice(0, place).filter(([, other]) => overlap(box, other)).map(([other]) => `overlap: ${text}, ${other}`),
  ]);
}

function inspect(page) {
  const all = (selector) => [...page.querySelectorAll(selector)];
  all("details").forEach((each) => (each.open = true));
  const drawings = all(".panel svg").filter((each) => each.getBoundingClientRect().width);
  const spills = (each) => each.scrollWidth > each.clientWidth + 1;
  return {
    title: page.title,
    text: page.body.innerText,
    labels: drawings.flatMap((svg) => [...svg.querySelectorAll("text")].map((each) => each.textContent)),
    panels: all(".panel").length,
    drawings: drawings.length,
    formulas: all(".formula").length,
    faults: [
      ...drawings.flatMap(drawingFaults),
      ...all("html, .table").filter(spills).map((each) => `too wide: ${each.innerText.slice(0, 60)}`),
      ...all("script, img, iframe, link, object, b").map((each) => `element: ${each.tagName}`),
      ...all("use")
        .filter((each) => !page.getElementById(each.href.baseVal.slice(1)))
        .map((each) => `dangling: ${each.href.baseVal}`),
    ],
  };
}

addEventListener("load", () => {
  const found = [...document.querySelectorAll("iframe")].map((frame) => [frame.name, inspect(frame.contentDocument)]);
  document.body.textContent = encodeURIComponent(JSON.stringify(Object.fromEntries(found)));
});
