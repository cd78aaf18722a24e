import { createContext, use } from 'react';
import type { Api } from '../api/api';
import type { SignIn } from './sign-in';

export interface Me {
  sub: string;
  human: boolean;
  roles: string[];
  claims: string[];
}

export interface Session {
  readonly signIn: SignIn;
  readonly api: Api;
  readonly me: Me;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('A page was shown before anyone had signed in.');
  return session;
}
