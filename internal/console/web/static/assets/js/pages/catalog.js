import { path, withQuery } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { plural, sentence } from '../lib/format.js';
import { load } from '../lib/remote.js';
import { byOffering, titleOf } from '../services/model.js';
import { linkButton } from '../ui/controls.js';
import { namespaceChooser } from '../ui/namespaces.js';
import { matchesSearch, nothingMatches, searchBox } from '../ui/search.js';
import { emblem, empty, pageHead, pending } from '../ui/surfaces.js';

/** @typedef {import('../services/model.js').Offer} Offer */

/** What a namespace may order. @param {import('../lib/router.js').Visit} visit */
export function catalogPage({ signal }) {
  const chooser = namespaceChooser(signal, { needsOne: true });
  const { namespace } = chooser;
  /** @type {import('../lib/remote.js').Remote<{items: Offer[]}>} */
  const catalog = load(path`/namespaces/${namespace}/catalog`, signal);

  function content() {
    if (!catalog.data) return h('div.card', null, pending(catalog));
    if (!catalog.data.items.length) {
      return h('div.card', null, empty({
        icon: 'catalog', title: `Nothing is offered to ${namespace}`,
        text: 'Databases, caches and other services appear here once an administrator publishes a ServicePlan that admits this namespace.',
      }));
    }
    const found = byOffering(catalog.data.items).filter(([o]) => matchesSearch([o.offering, o.displayName, o.description, o.namespace]));
    return found.length ? h('ul.gallery', null, found.map((versions) => offerCard(versions, namespace))) : h('div.card', null, nothingMatches('service'));
  }

  return {
    title: 'Catalog',
    view: () => [
      pageHead({
        title: 'Catalog',
        below: h('p.muted', null, 'Services that you can order, ready to use.'),
        actions: [catalog.data?.items.length > 0 && searchBox('service'), chooser.labelled()],
      }),
      content(),
    ],
  };
}

/** @param {Offer[]} versions @param {string} namespace */
function offerCard(versions, namespace) {
  const [offer] = versions;
  const href = withQuery(path`/catalog/${offer.namespace}/${offer.offering}`, { namespace });
  return h('li.offer.card', { key: href },
    h('div.row', null, emblem('service', 'medium'),
      h('div.node-name', null, h('h2.truncate', null, titleOf(offer)), h('span.muted.truncate', null, `from ${offer.namespace}`))),
    offer.description && h('p.muted.small.prose', null, offer.description),
    offer.unavailable && h('p.small.prose.toned.tone-warn', null, `Unavailable: ${sentence(offer.unavailable)}`),
    h('footer.row.wrap', null,
      h('span.tag', { title: plural(versions.length, 'version') }, `Version ${offer.version}`, versions.length > 1 && ` +${versions.length - 1}`),
      h('span.tag', null, offer.dedicated ? 'Own cluster' : 'Shared cluster'),
      linkButton('Order', href, { look: 'small push', label: `Order ${titleOf(offer)}` })));
}
