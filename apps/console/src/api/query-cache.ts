import { QueryClient } from '@tanstack/react-query';
import { codeOf } from './api';
import { keepIfSame } from './same-data';

/** What has only just been fetched is not fetched again when its page appears. */
export const FRESH_MS = 1000;

export const queryCache = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: 'always',
      structuralSharing: keepIfSame,
      refetchInterval: ({ state }) => codeOf(state.error) === 'UNAVAILABLE' && 3000,
      retry: (failures, error) => failures < 1 && codeOf(error) === 'UNAVAILABLE',
    },
    // By default a move made offline would be sent whenever the network came back.
    mutations: { networkMode: 'always' },
  },
});
