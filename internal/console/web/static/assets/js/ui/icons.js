import { h } from '../lib/dom.js';

const ring = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5';

// Strokes on a grid of 16.
const paths = {
  ok: `${ring}M5.4 8.2l1.8 1.8 3.4-3.8`,
  busy: 'M8 1.75A6.25 6.25 0 1 1 1.75 8M2.4 5.2v.01M3.7 3.45v.01M5.6 2.25v.01',
  warn: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  bad: 'M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM6 6l4 4M10 6l-4 4',
  idle: `${ring}M5.5 8h5`,
  info: `${ring}M8 7.5V11M8 5v.01`,
  check: 'M3.5 8.5l3 3 6-7',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  down: 'M4 6l4 4 4-4',
  up: 'M4 10l4-4 4 4',
  right: 'M6 4l4 4-4 4',
  arrow: 'M3 8h10M9 4l4 4-4 4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
  copy: 'M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1',
  download: 'M8 2v8M4.75 7L8 10.25 11.25 7M2.5 11.5v2h11v-2',
  upgrade: `${ring}M8 11V5.25M5.5 7.5L8 5l2.5 2.5`,
  recover: 'M2.75 8a5.25 5.25 0 1 0 1.7-3.9L2.5 6M2.5 2.75V6h3.25',
  scale: 'M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5L9.25 6.75M2.5 13.5l4.25-4.25',
  trash: 'M2.5 4.25h11M6 4.25v-2h4v2M3.75 4.25l.65 9.5h7.2l.65-9.5M6.6 7v4M9.4 7v4',
  edit: 'M2.5 13.5l.75-3.25L11 2.5 13.5 5l-7.75 7.75zM9.5 4L12 6.5',
  lock: 'M3.5 7.25h9v6.5h-9zM5.5 7.25V4.75a2.5 2.5 0 0 1 5 0v2.5',
  cluster: 'M8 1.5l5.75 3.25v6.5L8 14.5l-5.75-3.25v-6.5zM2.5 5L8 8l5.5-3M8 8v6.25',
  controlPlane: 'M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M8 1.25v13.5M2.15 4.6l11.7 6.8M13.85 4.6l-11.7 6.8',
  machines: 'M2.25 2.5h11.5V7H2.25zM2.25 9h11.5v4.5H2.25zM4.75 4.75v.01M4.75 11.25v.01',
  globe: `${ring}M1.75 8h12.5M8 1.75c-3.5 3.5-3.5 9 0 12.5M8 1.75c3.5 3.5 3.5 9 0 12.5`,
  router: 'M2.5 5h11M11 2.5L13.5 5 11 7.5M13.5 11h-11M5 8.5L2.5 11 5 13.5',
  network: 'M6 1.75h4v3.5H6zM1.75 10.75h4v3.5h-4zM10.25 10.75h4v3.5h-4zM8 5.25V8M3.75 10.75V8h8.5v2.75',
  service: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3',
  catalog: 'M2.5 2.5h4.25v4.25H2.5zM9.25 2.5h4.25v4.25H9.25zM2.5 9.25h4.25v4.25H2.5zM11.4 9.25v4.25M9.25 11.4h4.25',
  cpu: 'M4 4h8v8H4zM6.5 1.75V4M9.5 1.75V4M6.5 12v2.25M9.5 12v2.25M1.75 6.5H4M1.75 9.5H4M12 6.5h2.25M12 9.5h2.25',
  memory: 'M1.75 4h12.5v6.5H1.75zM4 10.5v2M8 10.5v2M12 10.5v2M5.75 6.5V8M10.25 6.5V8',
  disk: 'M3 4c0-2.7 10-2.7 10 0S3 6.7 3 4v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0',
  folder: 'M1.75 3h4.5l1.5 2h6.5v8H1.75z',
  light: 'M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  dark: 'M13.75 9.5A6 6 0 1 1 6.5 2.25a5.25 5.25 0 0 0 7.25 7.25',
  system: 'M2 2.75h12v8H2zM5.5 13.5h5M8 10.75v2.75',
  user: 'M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.75 13.75c.75-4.5 9.75-4.5 10.5 0',
  signOut: 'M6.5 2.5h-4v11h4M6.5 8h7M10.75 5l3 3-3 3',
};

/** @typedef {keyof typeof paths} IconName */

/** An icon is decoration: whatever uses one also says it in words. @param {IconName} name */
export const icon = (name) => h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: paths[name] }));
