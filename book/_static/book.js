// Typesets the page's mathematics, prints in the light theme, and lets the keyboard and the voice
// reach what they should.
(() => {
  for (const element of document.querySelectorAll("span.math")) {
    katex.render(element.textContent, element, {
      displayMode: element.classList.contains("display"),
      strict: false,
      throwOnError: false, // bad TeX shows in red, where the browser tests look for it
    });
    if (!element.classList.contains("display")) keepPunctuationWith(element);
  }

  // A browser would otherwise start a new line between a formula and its full stop.
  function keepPunctuationWith(formula) {
    const text = formula.nextSibling;
    const punctuation = text instanceof Text && text.data.match(/^[.,;:?!)]+/);
    if (!punctuation) return;
    text.splitText(punctuation[0].length);
    const unit = Object.assign(document.createElement("span"), { className: "unbroken" });
    formula.before(unit);
    unit.append(formula, text);
  }

  // Voice control finds a button by the words on it, which these labels of the theme's would hide.
  for (const control of document.querySelectorAll("details.hide > summary, .search-button-field")) {
    control.removeAttribute("aria-label");
  }

  // The dark theme's pale text would vanish on paper.
  const { dataset } = document.documentElement;
  let screenTheme;
  addEventListener("beforeprint", () => ([screenTheme, dataset.theme] = [dataset.theme, "light"]));
  addEventListener("afterprint", () => (dataset.theme = screenTheme));

  const scrollers = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  document.fonts.ready.then(() => {
    const selector = ".math.display, pre, .text_html, .pst-scrollable-table-container";
    document.querySelectorAll(selector).forEach((element) => scrollers.observe(element));
  });
})();
