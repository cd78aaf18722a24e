/** The page's address uses the API's own names. */
export const FILTERS = ['route_id', 'status', 'session_id'] as const;

export const filtersOf = (search: URLSearchParams): Record<string, string> =>
  Object.fromEntries([...FILTERS, 'page_token'].map((name) => [name, search.get(name) ?? '']));
