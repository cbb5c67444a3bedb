// What every page does.

// The other language opens on the same form, with the same entries.
document.querySelector("#language").addEventListener("click", ({ currentTarget: link }) => {
  const query = new URLSearchParams(location.search);
  query.set("lang", new URLSearchParams(link.search).get("lang"));
  link.search = query;
});

// Making an example takes a moment.
for (const form of document.querySelectorAll("form.example")) {
  const button = form.querySelector("button");
  form.addEventListener("submit", () => button.setAttribute("aria-busy", "true"));
  addEventListener("pageshow", () => button.removeAttribute("aria-busy"));
}

document.querySelector("#import")?.addEventListener("change", ({ target }) => target.form.submit());
