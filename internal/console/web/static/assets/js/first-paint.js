// Not a module, so that it runs before the first paint and a chosen theme never flashes the other.
try {
  document.documentElement.dataset.theme = localStorage.getItem('omnebula.theme.v1') ?? 'system';
} catch {
  document.documentElement.dataset.theme = 'system';
}
