import type { SharedSignIn } from './shared-sign-in';
import type { Persona, SignIn } from './sign-in';

const PERSONAS = 'interlock.personas';
const CHOSEN = 'interlock.persona';

function decode(base64url: string): Persona[] {
  try {
    const binary = atob(base64url.replaceAll('-', '+').replaceAll('_', '/'));
    const bytes = Uint8Array.from(binary, (byte) => byte.charCodeAt(0));
    const personas = JSON.parse(new TextDecoder().decode(bytes)) as Persona[];
    return personas.map(({ label, sub, token }) => ({ label, sub, token }));
  } catch {
    throw new Error('This sign-in link is damaged. Open the one that "interlock dev" printed.');
  }
}

/** All tabs share the personas, and each picks its own, so two approvers can sit side by side. */
export function devSignIn(shared: SharedSignIn): SignIn {
  const linked = new URLSearchParams(location.hash.slice(1)).get('dev');
  if (linked) {
    history.replaceState(null, '', location.pathname + location.search);
    localStorage.setItem(PERSONAS, JSON.stringify(decode(linked)));
  }
  const stored = (): Persona[] => JSON.parse(localStorage.getItem(PERSONAS) ?? '[]') as Persona[];

  return {
    token() {
      const all = shared.ended ? [] : stored();
      return (all.find(({ sub }) => sub === sessionStorage.getItem(CHOSEN)) ?? all[0])?.token;
    },
    advice: 'Open the sign-in link that "interlock dev" printed in your terminal.',
    end() {
      localStorage.removeItem(PERSONAS);
      shared.end();
      location.assign('/');
      return Promise.resolve();
    },
    personas: {
      all: stored(),
      choose(sub) {
        sessionStorage.setItem(CHOSEN, sub);
        location.reload();
      },
    },
  };
}
