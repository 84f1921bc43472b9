// Runs in bull-board's page, before bull-board's own scripts.
{
  const THEME_KEY = 'gateway-reconciler-theme';
  const SETTINGS_KEY = 'board-settings';
  const root = new URL('..', document.baseURI).pathname;

  // Opened on its own, it moves into the dashboard's frame, which has the navigation and explains outages.
  if (window === parent)
    location.replace(`${root}#/${location.pathname.slice(root.length)}${location.search}`);

  // bull-board has no option for its theme. It reads one from its stored settings, once, as it starts.
  const { state, version = 2 } = JSON.parse(localStorage.getItem(SETTINGS_KEY) ?? '{}');
  const theme = localStorage.getItem(THEME_KEY) || 'system';
  localStorage.setItem(SETTINGS_KEY, JSON.stringify({ state: { ...state, theme }, version }));
  addEventListener('storage', ({ key }) => key === THEME_KEY && location.reload());
}
