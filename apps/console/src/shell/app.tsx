import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo, useState } from 'react';
import { BrowserRouter, Navigate, Route, Routes } from 'react-router';
import { Api, codeOf } from '../api/api';
import { prefetchList } from '../api/run-queries';
import { keepIfSame } from '../api/same-data';
import { InboxPage } from '../inbox/inbox-page';
import { RoutePage } from '../routes/route-page';
import { RoutesPage } from '../routes/routes-page';
import { RunPage } from '../run/run-page';
import { filtersOf, RunsPage } from '../runs/runs-page';
import { type Me, SessionContext } from '../sign-in/session';
import type { SignIn } from '../sign-in/sign-in';
import { SignInFailed, SignInPage } from '../sign-in/sign-in-page';
import { Empty, Loading } from '../ui/states';
import { Frame } from './frame';

const cache = new QueryClient({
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

const meQuery = (api: Api): { queryKey: string[]; queryFn: () => Promise<Me> } => ({
  queryKey: ['me'],
  queryFn: () => api.get('/v1/me'),
});

/** Starts the first requests together, before anything has been drawn. */
function connect(signIn: SignIn, onAnswer: (signedIn: boolean) => void): Api {
  const api = new Api(signIn, onAnswer);
  const { pathname, search } = location;
  void cache.prefetchQuery(meQuery(api));
  prefetchList(
    cache,
    api,
    pathname === '/runs' ? filtersOf(new URLSearchParams(search)) : undefined,
  );
  return api;
}

function SignedIn({ signIn }: { signIn: SignIn }): ReactNode {
  const [accepted, setAccepted] = useState(true);
  const api = useMemo(() => connect(signIn, setAccepted), [signIn]);
  const { data: me, error } = useQuery(meQuery(api));
  const session = useMemo(() => me && { signIn, api, me }, [signIn, api, me]);

  if (!session) {
    if (!error) return <Loading />;
    if (codeOf(error) !== 'UNAUTHENTICATED') return <SignInFailed error={error} />;
    return <SignInPage signIn={signIn} refusal={error.message} />;
  }
  return (
    <SessionContext value={session}>
      <BrowserRouter>
        <Routes>
          <Route element={<Frame expired={!accepted} />}>
            <Route index element={<Navigate to="/inbox" replace />} />
            <Route path="inbox/:runId?" element={<InboxPage />} />
            <Route path="runs" element={<RunsPage />} />
            <Route path="runs/:runId" element={<RunPage />} />
            <Route path="routes" element={<RoutesPage />} />
            <Route path="routes/:routeId/:tab?" element={<RoutePage />} />
            <Route path="*" element={<Empty title="There is no such page" />} />
          </Route>
        </Routes>
      </BrowserRouter>
    </SessionContext>
  );
}

export function App({ signIn }: { signIn: SignIn }): ReactNode {
  return (
    <QueryClientProvider client={cache}>
      {signIn.token() ? <SignedIn signIn={signIn} /> : <SignInPage signIn={signIn} />}
    </QueryClientProvider>
  );
}
