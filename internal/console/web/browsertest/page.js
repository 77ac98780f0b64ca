// Runs in the page for a test. What cannot be done yet returns the reason, and the test tries again.
(() => {
  const scope = () => document.querySelector('dialog[open]') ?? document;
  const tidy = (text) => text.replace(/\s+/g, ' ').trim();
  const controls = () => [...scope().querySelectorAll('a[href], button, input, select, textarea, summary')].filter((e) => e.checkVisibility());

  // Of a label or tile with several lines, the first is the name.
  const nameOf = (e) => e.getAttribute('aria-label') ?? tidy((e.labels?.[0] ?? e).innerText.trim().split('\n')[0]);

  function using(name, act) {
    const found = controls().find((e) => nameOf(e) === name || e.name === name);
    if (!found) return `there is no "${name}" among: ${[...new Set(controls().map(nameOf))].slice(0, 60).join(', ')}`;
    if (found.getAttribute('aria-disabled') === 'true') return `"${name}" is disabled in: ${scope().body?.innerText ?? scope().innerText}`;
    found.scrollIntoView({ block: 'nearest' });
    const [box] = found.getClientRects();
    if (!found.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) {
      found.scrollIntoView({ block: 'center' });
      return `"${name}" is covered`;
    }
    found.focus();
    return act(found) ?? '';
  }

  return {
    click: (name) => using(name, (e) => e.click()),
    select: (name) => using(name, (e) => e.select()),
    choose: (name, value) => using(name, (e) => {
      if (![...e.options].some((option) => option.value === value)) return `"${name}" does not offer ${value}`;
      e.value = value;
      e.dispatchEvent(new Event('input', { bubbles: true }));
    }),
    texts: (selector) => [...document.querySelectorAll(selector)].map((e) => tidy(e.innerText)),
    focused: () => nameOf(document.activeElement),
    unnamed: () => controls().filter((e) => !nameOf(e)).map((e) => e.outerHTML),
  };
})()
