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
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};
const drawings = [...document.querySelectorAll(".chart")].map((chart) => {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  return Plotly.newPlot(chart, data, layout, config);
});
Promise.all(drawings).then(() => {
  document.body.dataset.drawn = "yes";
});
