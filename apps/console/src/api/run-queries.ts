import type { RunList, RunView, TimelinePage } from '@interlock/api';
import {
  type InfiniteData,
  type QueryClient,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { useSession } from '../sign-in/session';
import type { Api } from './api';

// Pages poll, and only while their tab is in view. A stream for each tab would use up the six
// connections that a browser gives an HTTP/1.1 host.
const POLL_MS = { running: 500, resting: 2000, list: 3000 };

/** A list that has only just been fetched is not fetched again when its page appears. */
const FRESH_MS = 500;

export type Pages<T> = UseInfiniteQueryResult<InfiniteData<T>>;

export const runUrl = (runId: string): string => `/v1/runs/${encodeURIComponent(runId)}`;

const paging = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next_page_token?: string }) => page.next_page_token,
};

const INBOX = ['runs', 'inbox'];

const inboxPage = (api: Api, token: string | undefined): Promise<RunList> =>
  api.get('/v1/runs', { awaiting: 'me', page_size: 50, page_token: token });

const runsQuery = (
  api: Api,
  filters: Record<string, string | undefined>,
): { queryKey: unknown[]; queryFn: () => Promise<RunList> } => ({
  queryKey: ['runs', filters],
  queryFn: () => api.get('/v1/runs', { ...filters, page_size: 25 }),
});

/** Asks for the first page's list while the console is still finding out who has signed in. */
export function prefetchList(cache: QueryClient, api: Api, filters?: Record<string, string>): void {
  if (filters) return void cache.prefetchQuery(runsQuery(api, filters));
  void cache.prefetchInfiniteQuery({
    queryKey: INBOX,
    queryFn: ({ pageParam }) => inboxPage(api, pageParam),
    ...paging,
  });
}

export function useInbox(): Pages<RunList> {
  const { api } = useSession();
  return useInfiniteQuery({
    queryKey: INBOX,
    queryFn: ({ pageParam }) => inboxPage(api, pageParam),
    ...paging,
    refetchInterval: POLL_MS.list,
    staleTime: FRESH_MS,
  });
}

export function useRuns(filters: Record<string, string | undefined>): UseQueryResult<RunList> {
  const { api } = useSession();
  return useQuery({
    ...runsQuery(api, filters),
    refetchInterval: POLL_MS.list,
    staleTime: FRESH_MS,
  });
}

export function useRun(runId: string): UseQueryResult<RunView> {
  const { api } = useSession();
  return useQuery({
    queryKey: ['run', runId],
    queryFn: () => api.get<RunView>(runUrl(runId)),
    refetchInterval: ({ state }) => {
      const status = state.data?.status;
      if (status === 'running') return POLL_MS.running;
      // Someone may resume a failed run.
      return (status === 'waiting' || status === 'failed') && POLL_MS.resting;
    },
  });
}

/** Loads again whenever the run has changed, one load at a time. */
export function useTimeline(run: RunView): Pages<TimelinePage> {
  const { api } = useSession();
  const timeline = useInfiniteQuery({
    queryKey: ['timeline', run.run_id],
    queryFn: ({ pageParam }) =>
      api.get<TimelinePage>(`${runUrl(run.run_id)}/timeline`, { page_token: pageParam }),
    ...paging,
  });
  const { refetch, isFetching } = timeline;
  const loadedFor = useRef(run);
  useEffect(() => {
    if (isFetching || loadedFor.current === run) return;
    loadedFor.current = run;
    void refetch();
  }, [refetch, isFetching, run]);
  return timeline;
}

/** Shows a run that a call returned, and drops any older copy that is still on its way. */
export function useShowRun(): (run: RunView) => Promise<void> {
  const cache = useQueryClient();
  return async (run) => {
    await cache.cancelQueries({ queryKey: ['run', run.run_id] });
    cache.setQueryData(['run', run.run_id], run);
    void cache.invalidateQueries({ queryKey: ['runs'] });
  };
}
