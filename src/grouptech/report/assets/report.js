"use strict";

for (const box of document.querySelectorAll(".table input")) {
  box.addEventListener("input", () => {
    const wanted = box.value.toLowerCase();
    for (const row of box.closest(".table").querySelectorAll("tbody tr")) {
      row.hidden = !row.textContent.toLowerCase().includes(wanted);
    }
  });
}

// Buttons, not links: in a notebook's frame a link to an anchor would load the notebook.
for (const heading of document.querySelectorAll("h2")) {
  const button = document.createElement("button");
  button.textContent = heading.textContent;
  heading.tabIndex = -1;
  button.addEventListener("click", () => {
    heading.scrollIntoView();
    heading.focus();
  });
  document.querySelector("nav").append(button);
}

const config = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
  locale: "report",
  locales: { report: { dictionary: JSON.parse(document.getElementById("buttons").textContent) } },
};
const charts = [...document.querySelectorAll(".chart")];
const figureOf = (chart) => JSON.parse(chart.nextElementSibling.textContent);

// Paper gets a picture of its own, which is whole whatever the window's width or the reader's zoom.
async function drawForPaper(chart) {
  const figure = figureOf(chart);
  const picture = new Image();
  picture.className = "paper";
  picture.alt = chart.ariaLabel;
  const { height, images: [drawing] = [] } = figure.layout;
  picture.src = drawing?.source ?? (await Plotly.toImage(figure, { format: "svg", width: 900, height }));
  chart.closest("figure").append(picture);
  if (chart.closest(".decision")) document.querySelector(".whole")?.setAttribute("src", picture.src);
}

(async () => {
  await Promise.all(charts.map((chart) => Plotly.newPlot(chart, { ...figureOf(chart), config })));
  for (const chart of charts) {
    if (!chart.closest(".appendix")) await drawForPaper(chart);
  }
  document.body.dataset.drawn = "yes";
})();
